package message

const (
	english     = "en"
	simplified  = "zh"
	traditional = "zh-Hant"
)

// builtIn holds each language's text for an app without a display name and for one with.
// Languages in Latin script are worded to stay inside the GSM alphabet; the others are kept short,
// since a part holds only 70 of their characters.
var builtIn = map[string]struct{ plain, named string }{
	english: {
		"Your verification code is {{code}}. It expires in {{minutes}} min. Do not share it.",
		"Your {{name}} code is {{code}}. It expires in {{minutes}} min. Do not share it.",
	},
	simplified: {
		"您的验证码是{{code}}，{{minutes}}分钟内有效，请勿泄露。",
		"您的{{name}}验证码是{{code}}，{{minutes}}分钟内有效，请勿泄露。",
	},
	traditional: {
		"您的驗證碼是{{code}}，{{minutes}}分鐘內有效，請勿外洩。",
		"您的{{name}}驗證碼是{{code}}，{{minutes}}分鐘內有效，請勿外洩。",
	},
	"ar": {
		"رمز التحقق: {{code}}. لا تشاركه مع أحد.",
		"رمز {{name}}: {{code}}. لا تشاركه مع أحد.",
	},
	"de": {
		"Ihr Bestätigungscode lautet {{code}}. Er gilt {{minutes}} Min. Nicht weitergeben.",
		"Ihr Code für {{name}} lautet {{code}}. Er gilt {{minutes}} Min. Nicht weitergeben.",
	},
	"es": {
		"Tu clave de un solo uso es {{code}}. Caduca en {{minutes}} min. No la compartas.",
		"Tu clave de {{name}} es {{code}}. Caduca en {{minutes}} min. No la compartas.",
	},
	"fr": {
		"Votre code de vérification est {{code}}. Il expire dans {{minutes}} min. Ne le partagez pas.",
		"Votre code {{name}} est {{code}}. Il expire dans {{minutes}} min. Ne le partagez pas.",
	},
	"hi": {
		"आपका सत्यापन कोड {{code}} है। इसे साझा न करें।",
		"आपका {{name}} कोड {{code}} है। इसे साझा न करें।",
	},
	"id": {
		"Kode verifikasi Anda {{code}}. Berlaku {{minutes}} menit. Jangan bagikan kode ini.",
		"Kode {{name}} Anda {{code}}. Berlaku {{minutes}} menit. Jangan bagikan kode ini.",
	},
	"it": {
		"Il tuo codice di verifica è {{code}}. Scade tra {{minutes}} min. Non condividerlo.",
		"Il tuo codice {{name}} è {{code}}. Scade tra {{minutes}} min. Non condividerlo.",
	},
	"ja": {
		"認証コードは{{code}}です。{{minutes}}分間有効です。他人に教えないでください。",
		"{{name}}の認証コードは{{code}}です。{{minutes}}分間有効です。他人に教えないでください。",
	},
	"ko": {
		"인증번호는 {{code}}입니다. {{minutes}}분간 유효합니다. 공유하지 마세요.",
		"{{name}} 인증번호는 {{code}}입니다. {{minutes}}분간 유효합니다. 공유하지 마세요.",
	},
	"nl": {
		"Je verificatiecode is {{code}}. De code is {{minutes}} min. geldig. Deel hem niet.",
		"Je code voor {{name}} is {{code}}. De code is {{minutes}} min. geldig. Deel hem niet.",
	},
	"pt": {
		"A sua chave de acesso é {{code}}. Expira em {{minutes}} min. Nunca a revele.",
		"A sua chave {{name}} é {{code}}. Expira em {{minutes}} min. Nunca a revele.",
	},
	"ru": {
		"Код подтверждения: {{code}}. Никому его не сообщайте.",
		"Код {{name}}: {{code}}. Никому его не сообщайте.",
	},
}
