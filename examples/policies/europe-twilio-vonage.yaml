# A European SaaS. Twilio sends, and Vonage takes over when it fails.
# Replace the name, the domains and the prices with your own.
countries: [AT, BE, DE, ES, FR, GB, IE, IT, NL, PT]
currency: EUR
budget: {messages_per_day: 5000, cost_per_day: 400}
public_url: https://otp.example.com # where both providers report delivery

providers:
  - name: twilio
    type: twilio
    account_sid: ${TWILIO_ACCOUNT_SID}
    auth_token: ${TWILIO_AUTH_TOKEN}
    from: Acme
    timeout: 4s
    price: 0.11
    prices: {GB: 0.05, FR: 0.08}

  - name: vonage
    type: vonage
    api_key: ${VONAGE_API_KEY}
    api_secret: ${VONAGE_API_SECRET}
    receipt_token: ${VONAGE_RECEIPT_TOKEN}
    from: Acme
    timeout: 4s
    price: 0.10
    prices: {GB: 0.05}
    rate: {limit: 30, per: 1s}

routes:
  # A tenth of British sends start at Vonage, so that it is known to work before it is needed.
  - {countries: [GB], providers: [twilio, vonage], weights: {twilio: 9, vonage: 1}}
  - {providers: [twilio, vonage]}

brands:
  - {name: Acme, webotp_domain: app.example.com}

templates:
  - {locale: en, purpose: login, text: "{{code}} is your {{name}} sign-in code. We will never ask you for it."}
