package keyless

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/internal/text"
	"github.com/ownproof/ownproof/ledger/bundle"
)

const serviceTimeout = 60 * time.Second

// Sign implements [bundle.Keyless].
func (Sigstore) Sign(ctx context.Context, payload, signingConfig []byte) (data []byte, err error) {
	// A job without an identity fails before anything is contacted.
	token, err := ambientToken(ctx)
	if err != nil {
		return nil, err
	}
	if len(signingConfig) == 0 {
		if signingConfig, err = fetchTarget(ctx, Mirror{}, "signing_config.v0.2.json"); err != nil {
			return nil, err
		}
	}
	var options sign.BundleOptions
	config, err := root.NewSigningConfigFromJSON(text.Decode(signingConfig))
	if err == nil {
		options, err = services(config, time.Now())
	}
	if err != nil {
		return nil, checks.Failf(checks.Invalid, "give a Sigstore signing config, version 0.2; `cosign signing-config create` writes one", "the signing config: %w", err)
	}
	if token == "" {
		if token, err = login(ctx, config); err != nil {
			return nil, err
		}
	}
	options.Context, options.CertificateProviderOptions = ctx, &sign.CertificateProviderOptions{IDToken: token}
	key, err := sign.NewEphemeralKeypair(nil)
	if err != nil {
		return nil, err
	}
	signed, err := sign.Bundle(&sign.DSSEData{Data: payload, PayloadType: bundle.PayloadType}, key, options)
	if err != nil {
		return nil, checks.Failf(checks.Error, "check that the Sigstore instance is up and accepts your identity's issuer", "keyless signing: %w", err)
	}
	return protojson.Marshal(signed)
}

func services(config *root.SigningConfig, now time.Time) (options sign.BundleOptions, err error) {
	fulcio, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, now)
	if err != nil {
		return options, fmt.Errorf("certificate authority: %w", err)
	}
	options.CertificateProvider = sign.NewFulcio(&sign.FulcioOptions{BaseURL: fulcio.URL, Timeout: serviceTimeout, Retries: 1})

	if len(config.RekorLogURLs()) == 0 {
		return options, errors.New("it names no transparency log")
	}
	logs, err := root.SelectServices(config.RekorLogURLs(), config.RekorLogURLsConfig(), sign.RekorAPIVersions, now)
	if err != nil {
		return options, fmt.Errorf("transparency log: %w", err)
	}
	for _, log := range logs {
		options.TransparencyLogs = append(options.TransparencyLogs,
			sign.NewRekor(&sign.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Timeout: serviceTimeout, Retries: 1}))
	}

	if len(config.TimestampAuthorityURLs()) == 0 {
		if logs[0].MajorAPIVersion > 1 {
			return options, errors.New("it names no timestamp authority, and Rekor v2 attests no time")
		}
		return options, nil
	}
	clocks, err := root.SelectServices(config.TimestampAuthorityURLs(), config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions, now)
	if err != nil {
		return options, fmt.Errorf("timestamp authority: %w", err)
	}
	for _, clock := range clocks {
		options.TimestampAuthorities = append(options.TimestampAuthorities,
			sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: clock.URL, Timeout: serviceTimeout, Retries: 1}))
	}
	return options, nil
}

// Mirror is a Sigstore instance's TUF repository. The zero value is the public instance.
type Mirror struct {
	URL  string
	Root []byte // its initial root.json
}

// FetchTrustedRoot downloads an instance's current trusted root, for pinning.
func FetchTrustedRoot(ctx context.Context, mirror Mirror) ([]byte, error) {
	return fetchTarget(ctx, mirror, "trusted_root.json")
}

func fetchTarget(ctx context.Context, mirror Mirror, name string) (data []byte, err error) {
	options := tuf.DefaultOptions().WithContext(ctx).WithDisableLocalCache()
	if mirror.URL != "" {
		options = options.WithRepositoryBaseURL(mirror.URL).WithRoot(mirror.Root)
	}
	client, err := tuf.New(options)
	if err == nil {
		data, err = client.GetTarget(name)
	}
	if err != nil {
		return nil, checks.Failf(checks.Error, "check the network, then try again", "fetching %s from %s: %w", name, options.RepositoryBaseURL, err)
	}
	return data, nil
}
