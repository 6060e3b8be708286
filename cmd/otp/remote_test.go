package main_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/otp/otp/internal/testenv"
)

// The certificate names neither this address nor an authority that the machine trusts.
func TestCommandsFindAServiceByItsOwnVariables(t *testing.T) {
	t.Parallel()
	c := newConsole(t, "OTP_LISTEN="+testenv.FreeAddr(t), "OTP_TLS_CERT=cert.pem", "OTP_TLS_KEY=key.pem")
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	c.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	c.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	c.run(1, "keys create shop", "no service is running", "otp serve")
	c.run(1, "health")

	service := c.command("serve")
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the service", func() bool { return c.command("health").Run() == nil })
	_, port, _ := strings.Cut(c.env[0], ":")
	c.run(0, "health --listen :"+port, "ready")
	c.run(0, "health --listen 0.0.0.0:"+port, "ready")

	token := strings.TrimSuffix(c.run(0, "keys create shop --app shop"), "\n")
	c.run(0, "send +447400123456 --api-key "+token)
	c.run(1, "keys list --admin-key "+token, "needs a key with one of the roles")
	c.run(0, "keys revoke shop")
	c.run(1, "send +447400654321 --api-key "+token, "revoked")
	c.run(1, "keys list --data-dir elsewhere", "Set OTP_ADMIN_KEY")
	c.run(1, "keys list --tls-cert key.pem", "not the one in OTP_TLS_CERT")
	if err := service.Process.Signal(os.Interrupt); err != nil || service.Wait() != nil {
		t.Errorf("the service ended with %v", service.ProcessState)
	}
}
