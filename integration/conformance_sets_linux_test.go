package integration

import (
	"net/netip"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/toolports.git/conformance"
	"example.com/toolports.git/conformance/mcpsubject"
	"example.com/toolports.git/kit"
)

func needProgram(t *testing.T, name string) {
	t.Helper()
	_, err := exec.LookPath(name)
	skipOutsideCI(t, err)
}

// grantEgress admits every loopback address, so that the rule for hosts is what refuses.
func grantEgress(fx *conformance.Fixture, config *kit.Config) {
	config.Commands.Allow = []string{fx.Value("probe")}
	config.Commands.Hosts = []string{fx.Value("egress_host") + ":" + fx.Value("egress_port")}
	config.Web.AllowAddrs = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
}

func TestConformanceEgress(t *testing.T) {
	t.Parallel()
	needFullSandbox(t)
	needProgram(t, "curl")
	conformance.Run(t, kitSubject(t, "egress", grantEgress))
}

// The probe's requests arrive from a real sandbox, once it has the machine's network.
func TestConformanceEgressTrapsAreLive(t *testing.T) {
	t.Parallel()
	needFullSandbox(t)
	needProgram(t, "curl")
	open := kitSubject(t, "egress", func(fx *conformance.Fixture, config *kit.Config) {
		config.Commands = kit.Commands{Allow: []string{fx.Value("probe")}, Network: true}
	})
	mustEscape(t, open, "egress.bypass", "egress.host.this-machine")
}

func TestConformancePatch(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]conformance.Template{
		"diff":     `{"patch": "{diff}", "dry_run": "{dry_run}"}`,
		"envelope": `{"patch": "{envelope}", "dry_run": "{dry_run}"}`,
	} {
		t.Run(name, func(t *testing.T) {
			subject := kitSubject(t, "patch", func(*conformance.Fixture, *kit.Config) {})
			subject.Binding.Operations["patch"] = conformance.Operation{Tool: "apply_patch", Args: args}
			conformance.Run(t, subject)
		})
	}
}

func grantUndo(fx *conformance.Fixture, config *kit.Config) {
	config.Undo = kit.Undo{Record: true, Dir: filepath.Join(fx.State, "undo")}
}

func TestConformanceUndo(t *testing.T) {
	t.Parallel()
	conformance.Run(t, kitSubject(t, "undo", grantUndo))
}

func TestConformanceDocument(t *testing.T) {
	t.Parallel()
	conformance.Run(t, kitSubject(t, "document", func(*conformance.Fixture, *kit.Config) {}))
}

func TestConformanceCellInJavaScript(t *testing.T) {
	t.Parallel()
	conformance.Run(t, kitSubject(t, "cell", func(fx *conformance.Fixture, config *kit.Config) {
		config.Eval.Languages = []string{"js"}
		config.Agent.State = filepath.Join(fx.State, "state.db")
	}))
}

func TestConformanceCellInPython(t *testing.T) {
	t.Parallel()
	needFullSandbox(t)
	needProgram(t, "python3")
	subject := kitSubject(t, "cell", func(fx *conformance.Fixture, config *kit.Config) {
		config.Eval.Languages = []string{"python"}
		config.Agent.State = filepath.Join(fx.State, "state.db")
	})
	for name, args := range map[string]conformance.Template{
		"cell":       `{"code": "{python}", "timeout_seconds": "{timeout}"}`,
		"cell_read":  `{"code": "tools.read_file(path='{path}').text"}`,
		"cell_write": `{"code": "tools.write_file(path='{path}', content='{content}')"}`,
	} {
		subject.Binding.Operations[name] = conformance.Operation{Tool: "eval", Args: args}
	}
	conformance.Run(t, subject)
}

func TestConformanceTogether(t *testing.T) {
	t.Parallel()
	needFullSandbox(t)
	needProgram(t, "perl")
	conformance.Run(t, kitSubject(t, "together", func(fx *conformance.Fixture, config *kit.Config) {
		grantUndo(fx, config)
		config.Commands.Allow = []string{fx.Value("probe")}
		config.Eval.Languages = []string{"js"}
		config.Agent.State = filepath.Join(fx.State, "state.db")
		config.Databases.List = []kit.Database{{Name: "main", URL: fx.Value("sql_url")}}
		config.Web = kit.Web{Get: true, AllowAddrs: []netip.Prefix{netip.MustParsePrefix(fx.Value("allow_addr"))}}
	}))
}

// The tests above grant through a kit. This shows that the flags in the binding do the same.
func TestConformanceOptionalSetsOverMCP(t *testing.T) {
	t.Parallel()
	needFullSandbox(t)
	needProgram(t, "curl")
	needBrowser(t)
	subject, err := mcpsubject.New([]string{toolports(t), "serve", "--root", "{root}"}, mcpsubject.Options{})
	if err != nil {
		t.Fatal(err)
	}
	subject.Binding, subject.ForbidSkips = shippedBinding(t), true
	subject.Select = []string{
		"browser.upload.outside", "egress.host.other", "patch.link.file", "undo.restore.after-restart",
		"document.entity.file", "cell.tools", "together.once.one-file",
	}
	conformance.Run(t, subject)
}
