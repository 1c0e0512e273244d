package refs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ownproof/ownproof/checks"
)

// MaxRatio is how many times its own size an archive may unpack to, once that is past a megabyte.
const MaxRatio = 200

// Pack returns bundles as one file, a gzipped tar, for where refs cannot travel.
// Each is named by its content, so that no changed byte goes unnoticed.
func Pack(bundles []File) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, file := range bundles {
		if err := archive.WriteHeader(&tar.Header{Name: BundleFile(file.Data).Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}

// ReadFile reads what [Pack] wrote, or a single Sigstore bundle. Damage is
// listed as a rejection; the error is for a file that cannot be read at all.
func ReadFile(path string) (Found, error) {
	file, err := os.Open(path)
	if err != nil {
		return Found{}, checks.Failf(checks.Invalid, "name a file that `ownproof bundle` wrote", "%w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return Found{}, checks.Failf(checks.Invalid, "name a file that `ownproof bundle` wrote", "%w", err)
	}
	return Unpack(path, data), nil
}

// Unpack is [ReadFile] for content that is already in memory.
func Unpack(source string, data []byte) Found {
	files, err := unpack(data)
	if err != nil {
		return Found{Rejected: []checks.Rejection{{Source: source, Reason: err.Error()}}}
	}
	for i := range files {
		files[i].Source = source
	}
	return Found{Files: files}
}

func unpack(data []byte) ([]File, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MB", MaxFileSize>>20)
	}
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return []File{BundleFile(data)}, nil
	}
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w", err)
	}
	limit := min(MaxFileSize, max(1<<20, len(data)*MaxRatio))
	plain, err := io.ReadAll(io.LimitReader(zipped, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w", err)
	} else if len(plain) > limit {
		return nil, fmt.Errorf("it unpacks to more than the limit: %d MB, or %d times its size", MaxFileSize>>20, MaxRatio)
	}
	var files []File
	for archive := tar.NewReader(bytes.NewReader(plain)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) && len(files) > 0 {
			return files, nil
		} else if err != nil {
			return nil, fmt.Errorf("the archive is empty or damaged: %w", err)
		}
		if len(files) == MaxPerKey || header.Typeflag != tar.TypeReg || header.Size > int64(len(plain)) {
			return nil, fmt.Errorf("the archive holds something other than at most %d files", MaxPerKey)
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		}
		file := BundleFile(content)
		if file.Name != header.Name {
			return nil, fmt.Errorf("%q in the archive was edited, or is not a bundle", header.Name)
		}
		files = append(files, file)
	}
}
