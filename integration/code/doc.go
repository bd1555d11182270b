// Package code tests lsp and debug with every real language server and debug adapter, in
// the kernel's sandbox. scripts/install-code-tools installs them.
package code
