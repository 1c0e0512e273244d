package secrets

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
)

const (
	// A larger file is read in pieces of this size.
	pieceSize = 1 << 20
	// overlap is how much text a secret has on each side in the piece that reports it.
	overlap = 2 * maxToken
	// maxSecrets is the most different secrets that one file is reported for.
	maxSecrets = 1000
)

// valueID tells secrets apart without holding them. It is never shown or stored.
type valueID [sha256.Size]byte

// secret is one value in one file, at the first place where no comment excuses it.
type secret struct {
	id            valueID
	rule          ruleNumber
	grade         grade
	line, endLine int
	excerpt       string
	guessable     bool
	wrapped       bool
	inlineAllow   bool
	allowedIn     []string // commits that an allowlist names
}

// blob is what one version of one file holds.
type blob struct {
	secrets []secret
	index   map[valueID]int
	skip    checks.Skip // without a path; no reason if all was read
}

func (b *blob) has(id valueID) bool {
	_, found := b.index[id]
	return found
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// scanEntry reads one version of a file, in bounded memory. clean may be nil.
func (s *Scanner) scanEntry(tree checks.Tree, e checks.Entry, clean *cleanVersion) (*blob, error) {
	b := &blob{}
	err := tree.Stream(e, func(size int64, content io.Reader) error {
		if size > checks.MaxFileSize {
			b.skip = checks.Skip{Reason: fmt.Sprintf("not scanned for secrets: larger than %d MB", checks.MaxFileSize>>20), PastLimit: true}
			return nil
		}
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = slices.Grow((*buffer)[:0], int(min(size, pieceSize)))
		if size > pieceSize {
			rest := &io.LimitedReader{R: content, N: size}
			err := s.scanStream(b, text.NewReader(bufio.NewReaderSize(rest, 64<<10)), (*buffer)[:pieceSize], newFileKind(e.Path))
			if err == nil && rest.N > 0 && !b.skip.PastLimit {
				return io.ErrUnexpectedEOF
			}
			return err
		}
		raw := (*buffer)[:size]
		if _, err := io.ReadFull(content, raw); err != nil {
			return err
		}
		s.scanWhole(b, raw, newFileKind(e.Path), clean)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Path, err)
	}
	return b, nil
}

func (s *Scanner) scanWhole(b *blob, raw []byte, file *fileKind, clean *cleanVersion) {
	b.skip.Reason = unreadContent(raw)
	decoded := text.Decode(raw)
	if clean.vouchesFor(decoded, file) {
		clean.set(decoded, clean.armed)
	} else if p := s.scanPiece(b, decoded, file, 0, len(decoded), 1); len(p.hits) == 0 && len(s.gitleaks.Rules) == 0 {
		clean.set(decoded, p.armed)
	}
	// Plain text that was appended to UTF-16 is garbled by decoding.
	if !bytes.HasSuffix(raw, decoded) {
		s.scanPiece(b, raw, file, 0, len(raw), 1)
	}
}

func (s *Scanner) scanStream(b *blob, content io.Reader, buffer []byte, file *fileKind) error {
	kept, from, line := 0, 0, 1
	for !b.skip.PastLimit {
		n, err := io.ReadFull(content, buffer[kept:])
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		piece := buffer[:kept+n]
		if kept == 0 {
			b.skip.Reason = unreadContent(piece)
		}
		if last {
			s.scanPiece(b, piece, file, from, len(piece), line)
			break
		}
		to := len(piece) - overlap
		s.scanPiece(b, piece, file, from, to, line)
		line += bytes.Count(piece[from:to], []byte("\n"))
		kept, from = copy(buffer, piece[to-overlap:]), overlap
	}
	return nil
}

// scanPiece adds the secrets that start in piece[from:to]. line is the number of the line at from.
func (s *Scanner) scanPiece(b *blob, piece []byte, file *fileKind, from, to, line int) *pass {
	p := &pass{text: piece, file: file}
	p.run()
	hits := settle(append(p.hits, s.gitleaks.find(piece, file.path)...))
	for i, h := range hits {
		if h.start < from || h.start >= to {
			continue
		}
		line += bytes.Count(piece[from:h.start], []byte("\n"))
		from = h.start
		id := valueID(sha256.Sum256(h.value))
		known, seen := b.index[id]
		if seen && !b.secrets[known].inlineAllow && b.secrets[known].grade >= h.grade {
			continue
		}
		allowed, commits := s.gitleaks.allows(h, piece, file.path)
		if allowed {
			continue
		}
		found := secret{
			id: id, rule: h.rule, grade: h.grade, wrapped: h.wrapped, allowedIn: commits,
			guessable: len(h.value) < 20 || !isRandom(h.value[:min(len(h.value), 64)]),
		}
		if wholeFile := h.end-h.start == len(piece) && (h.rule == ruleKeyStore || h.rule >= firstCustomRule); !wholeFile {
			found.line, found.endLine = line, line+bytes.Count(piece[h.start:h.end], []byte("\n"))
			found.inlineAllow = hasAllowComment(piece, h)
			if seen && found.inlineAllow {
				continue
			}
			found.excerpt = excerpt(piece, hits, i)
		}
		switch {
		case seen:
			b.secrets[known] = found
		case len(b.secrets) == maxSecrets:
			b.skip = checks.Skip{Reason: fmt.Sprintf("only the first %d secrets were looked at", maxSecrets), PastLimit: true}
			return p
		default:
			if b.index == nil {
				b.index = map[valueID]int{}
			}
			b.index[id] = len(b.secrets)
			b.secrets = append(b.secrets, found)
		}
	}
	return p
}

// hasAllowComment looks on the lines where the match starts and ends.
func hasAllowComment(piece []byte, h hit) bool {
	for _, at := range [...]int{h.start, h.end} {
		start, end := lineAround(piece, at)
		for _, comment := range [...]string{"gitleaks:allow", "betterleaks:allow", "ownproof:allow"} {
			if bytes.Contains(piece[start:end], []byte(comment)) {
				return true
			}
		}
	}
	return false
}

// unreadContent names what a file that starts so holds beyond the bytes that are scanned.
func unreadContent(start []byte) string {
	for _, magic := range [...]string{"PK\x03\x04", "\x1f\x8b\x08", "\xfd7zXZ\x00", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "BZh91AY", "Rar!\x1a"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return "compressed: not unpacked to look for secrets"
		}
	}
	if bytes.HasPrefix(start, []byte("version https://git-lfs.github.com/spec/")) {
		return "kept in Git LFS: not fetched to look for secrets"
	}
	return ""
}
