import createClient from "openapi-fetch";
import type { components, paths } from "./otp.js";

declare const process: { env: Record<string, string> };

const otp = createClient<paths>({
  baseUrl: process.env.OTP_URL,
  headers: { Authorization: `Bearer ${process.env.OTP_API_KEY}` },
});

const sent = await otp.POST("/v1/verifications", {
  body: { to: "+44 7400 123456", ip: "203.0.113.9", context: "session" },
});
if (sent.error) throw new Error(sent.error.detail);
const { id, to } = sent.data;
const check = (code: string) => otp.POST("/v1/verifications/check", { body: { id, code, context: "session" } });

const wrong = await check("1");
console.log(`${wrong.error?.code} ${wrong.error?.attempts_left}`);

const inbox = await otp.GET("/v1/test/messages/{phone}", { params: { path: { phone: to } } });
if (inbox.error) throw new Error(inbox.error.detail);
const right = await check(inbox.data.messages[0].code);
console.log(`${right.data?.status} ${right.data?.to}`);

const spent = await otp.POST("/v1/limits/{stack}", {
  params: { path: { stack: "login" } },
  body: { account: "alice", ip: "203.0.113.9", cost: 1 },
});
console.log(`${spent.data?.allowed}`);

// @ts-expect-error: a number would lose a code's leading zeros
export const numeric: components["schemas"]["CheckRequest"] = { id, code: 42917 };
