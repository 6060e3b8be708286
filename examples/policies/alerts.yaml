# Alerts to Slack, DingTalk and a service of your own. Try them with `otp alerts test`.
alerts:
  targets:
    # The URL of an incoming webhook.
    - name: slack
      type: http
      url: ${SLACK_WEBHOOK_URL}
      body: '{"text": "{{text}}"}'

    # The URL of a custom bot, with its access_token. In the bot's security settings, choose the
    # keyword otp, which every alert holds. DingTalk refuses a message inside a 200.
    - name: dingtalk
      type: http
      url: ${DINGTALK_WEBHOOK_URL}
      body: '{"msgtype": "text", "text": {"content": "{{text}}"}, "msgUuid": "{{id}}-{{status}}"}'
      success: {field: errcode, equals: 0}

    # JSON, signed as Standard Webhooks describes.
    - name: on-call
      type: webhook
      url: ${ALERT_WEBHOOK_URL}
      secret: ${ALERT_WEBHOOK_SECRET}

  thresholds: {rejections: 200}
