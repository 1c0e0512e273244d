package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// BenchmarkMCPCall times one call of the mock server with and without the proxy, receipts included.
func BenchmarkMCPCall(b *testing.B) {
	server, _ := os.Executable()
	for name, argv := range map[string][]string{"direct": {server}, "proxied": {filepath.Join(binDir, "ownproof"), "mcp", "proxy", "--", server}} {
		b.Run(name, func(b *testing.B) {
			cmd := exec.Command(argv[0], argv[1:]...)
			cmd.Dir = b.TempDir()
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "AppData=" + cmd.Dir, mcpServerVariable + "=" + cmd.Dir}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: cmd}, nil)
			if err != nil {
				b.Fatal(err)
			}
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "echo", Arguments: arguments{"message": "What is the weather in Paris?"}})
				if times = append(times, time.Since(start)); err != nil || result.IsError {
					b.Fatal(result, err)
				}
			}
			session.Close()
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "median-ns")
			b.ReportMetric(float64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())/float64(len(times)), "cpu-ns/op")
		})
	}
}
