# A consumer app in mainland China. Aliyun sends, and Tencent Cloud takes over when it fails.
# Replace the signature, the template ids and the prices with your own.
region: CN
countries: [CN]
currency: CNY
budget: {messages_per_day: 50000, cost_per_day: 2500}
codes: {length: 6, ttl: 5m}
default_locale: zh-CN

# For receipts, enter https://YOUR_HOST/v1/receipts/NAME?token=RECEIPT_TOKEN in each provider's console.
providers:
  - name: aliyun
    type: aliyun
    access_key_id: ${ALIYUN_ACCESS_KEY_ID}
    access_key_secret: ${ALIYUN_ACCESS_KEY_SECRET}
    receipt_token: ${ALIYUN_RECEIPT_TOKEN}
    sign_name: 示例科技
    templates:
      - {id: SMS_100000001}                 # 您的验证码是${code}，请勿泄露。
      - {id: SMS_100000002, purpose: login} # 您正在登录，验证码${code}，请勿泄露。
    timeout: 3s
    price: 0.045

  - name: tencent
    type: tencent
    secret_id: ${TENCENT_SECRET_ID}
    secret_key: ${TENCENT_SECRET_KEY}
    receipt_token: ${TENCENT_RECEIPT_TOKEN}
    sdk_app_id: "1400000000"
    sign_name: 示例科技
    templates:
      - {id: "2000001", variables: {1: code, 2: minutes}} # 您的验证码是{1}，{2}分钟内有效。
    timeout: 3s
    price: 0.05

limits:
  send:
    - {name: global, limit: 50}
    # Mobile carriers put many subscribers behind one address.
    - {name: ip-hour, limit: 300}
