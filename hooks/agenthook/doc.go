// Package agenthook answers the tool hooks of coding agents, and writes the configuration that calls them.
package agenthook
