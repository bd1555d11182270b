// Package media tests diagrams, images and speech through kit, with the real sandbox,
// Graphviz, Chromium, Mermaid and espeak-ng. A loopback server stands in for the hosted
// models, and sox judges the audio. scripts/install-browser-tools installs them.
package media
