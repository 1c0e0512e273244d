package checks

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Digest is a SHA-256 in lowercase hex.
type Digest string

// Sum hashes the parts with their lengths, so that no two lists share a digest.
// By convention the first part names what is being hashed.
func Sum(parts ...string) Digest {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return Digest(hex.EncodeToString(h.Sum(nil)))
}

// Short is the form shown to people.
func (d Digest) Short() string { return string(d[:min(len(d), 12)]) }
