package checks

// Passkey is an enrolled WebAuthn credential. Both fields are unpadded base64url.
type Passkey struct {
	ID        string `json:"id" toml:"id"`
	PublicKey string `json:"public_key" toml:"public_key"` // COSE
}

// Assertion is a passkey's answer to a challenge: the digest of the record that holds it.
type Assertion struct {
	CredentialID      string `json:"credential_id"`
	AuthenticatorData []byte `json:"authenticator_data"`
	ClientDataJSON    []byte `json:"client_data_json"`
	Signature         []byte `json:"signature"`
}
