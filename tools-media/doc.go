// Package mediatools draws diagrams, generates images and speaks text.
//
//   - render_diagram draws DOT with the installed Graphviz, and Mermaid and SVG with the
//     installed Chromium. Each runs in a new [Sandbox], with no network and no files.
//   - generate_image asks an OpenAI-compatible endpoint. That costs money, so a request
//     is never repeated, and its path is checked before it is sent.
//   - speak uses espeak-ng, or the same kind of endpoint.
//
// The model's text reaches a program only on its standard input, and a service only as a
// JSON string. Files are written only through a [core.Workspace].
package mediatools
