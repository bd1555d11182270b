package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"example.com/toolports.git/tools-exec/internal/place"
)

// isolated keeps Python from running site-packages' start-up files, by which an editable
// install leads into the workspace.
var isolated = []string{"-I", "-S", "-c"}

func (f *finder) findPython() error {
	pyenv := f.folder("PYENV_ROOT", ".pyenv")
	program := f.locate("python3", filepath.Join(pyenv, "shims"))
	if program == "" {
		return notInstalled("python3")
	}
	question := append(slices.Clone(isolated), "import sys; print(sys.executable); print(sys.base_prefix)")
	answer, _, err := f.ask(f.ctx, f.projectPython(pyenv), program, question...)
	if err != nil {
		return err
	}
	python, base, _ := strings.Cut(answer, "\n")
	if !f.isProgram(python) {
		return notInstalled("python3")
	}
	f.install(python, "python3", "python", "pip", "pip3", "pytest")
	f.lendPrefix(filepath.Join(base, "bin", "python3"))
	f.allow("uv uvx ruff", f.inHome(".cargo/bin"))
	for _, library := range globIn(base, "lib/python3*") {
		f.lendSource(library)
	}
	// A project's environment may be made from any of these. It is not asked which,
	// since the workspace must not choose what is lent.
	uvPythons := f.folder("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python")
	for _, store := range []string{filepath.Join(pyenv, "versions"), uvPythons} {
		f.lendSource(store)
		f.hidden = slices.Concat(f.hidden, globIn(store, "*/pip.conf"), globIn(store, "*/envs/*/pip.conf"))
	}
	if f.exists(uvPythons) {
		f.setenv("UV_PYTHON_INSTALL_DIR", uvPythons)
	}
	f.projectPath = append(f.projectPath, ".venv/bin", "venv/bin")
	f.packageFolders = append(f.packageFolders, "site-packages")

	pip := f.setUpPip()
	uv := f.setUpUV()
	f.registries = append(f.registries, func(ctx context.Context) []string {
		addresses := slices.Concat(strings.Fields(pip["index-url"]), strings.Fields(pip["extra-index-url"]), uv.addresses)
		if pip["index-url"] == "" && !uv.replacesDefault {
			addresses = append(addresses, f.pipDefaults(ctx, python, base)...)
		}
		return addresses
	})
	return nil
}

// projectPython returns the variable that has pyenv choose as it would in the workspace.
func (f *finder) projectPython(pyenv string) []string {
	text, _, err := place.ReadFile(f.root, ".python-version", 1<<10)
	if err != nil || os.Getenv("PYENV_VERSION") != "" {
		return nil
	}
	text, _ = decode(strings.NewReader(text)) // what cannot be read names no version
	version := regexp.MustCompile(`^\s*(\w[\w.-]*)(\s|$)`).FindStringSubmatch(text)
	if version == nil || len(globIn(pyenv, "versions/"+version[1])) == 0 && len(globIn(pyenv, "versions/"+version[1]+".*")) == 0 {
		return nil
	}
	return []string{"PYENV_VERSION=" + version[1]}
}

// pipKeys are the settings that commands get.
var pipKeys = strings.Fields("index-url extra-index-url trusted-host cert timeout retries require-virtualenv require-hashes only-binary no-binary prefer-binary no-index")

// setUpPip returns the settings that it has passed on.
func (f *finder) setUpPip() map[string]string {
	values := map[string]string{}
	config := f.folder("XDG_CONFIG_HOME", ".config")
	for _, path := range []string{"/etc/pip.conf", f.inHome(".pip/pip.conf"), filepath.Join(config, "pip", "pip.conf"), os.Getenv("PIP_CONFIG_FILE")} {
		file, err := ini.LoadSources(ini.LoadOptions{AllowPythonMultilineValues: true, IgnoreInlineComment: true, InsensitiveKeys: true}, []byte(f.settings(path)))
		if err != nil {
			f.malformed(path, "INI")
			continue
		}
		for _, key := range slices.Concat(file.Section("global").Keys(), file.Section("install").Keys()) {
			values[strings.ReplaceAll(key.Name(), "_", "-")] = key.Value()
		}
	}
	lines := []string{"[global]", "disable-pip-version-check = true"}
	passed := map[string]string{}
	for _, key := range pipKeys {
		value := cmp.Or(os.Getenv("PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))), values[key])
		if key == "cert" {
			value = f.lendBundle(value)
		}
		if value != "" {
			passed[key] = plainAddresses(strings.Join(strings.Fields(value), " "), " ")
			lines = append(lines, key+" = "+passed[key])
		}
	}
	settings, err := f.cache.write("pip.conf", []byte(strings.Join(lines, "\n")+"\n"))
	f.fail(err)
	f.setenv("PIP_CONFIG_FILE", settings)
	f.setenv("PYTHONUSERBASE", f.cache.in("python")) // where pip installs when there is no virtual environment
	f.setenv("PIP_CACHE_DIR", f.cache.in("pip"))
	downloads := cmp.Or(os.Getenv("PIP_CACHE_DIR"), values["cache-dir"], filepath.Join(f.folder("XDG_CACHE_HOME", ".cache"), "pip"))
	f.reuse(filepath.Join(downloads, "wheels"), "pip/wheels", files(link, ".whl"))
	hasHeaders := func(name string) bool { return !strings.HasSuffix(name, ".body") }
	for _, name := range []string{"http-v2", "http"} { // the second is that of pip before 23.3
		answers := filepath.Join(downloads, name)
		if !keepsCredential(answers, hasHeaders) {
			f.reuse(answers, "pip/"+name, files(link))
		}
	}
	return passed
}

// keepsCredential reports whether a cache of HTTP answers has kept a header that may hold
// one, as it does for a server whose answers vary by login. Such a cache is not lent.
func keepsCredential(dir string, hasHeaders func(name string) bool) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // a missing cache keeps nothing
		if err == nil && entry.Type().IsRegular() && hasHeaders(entry.Name()) {
			found = hasCredentialHeader(path)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// hasCredentialHeader reads the end of a file, since the headers follow any body.
func hasCredentialHeader(path string) bool {
	const maxHeaderBytes = 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	_, _ = file.Seek(-maxHeaderBytes, io.SeekEnd) // a shorter file is read from its start
	headers, err := io.ReadAll(file)
	return err != nil || mentionsCredential(headers)
}

func mentionsCredential(headers []byte) bool {
	headers = bytes.ToLower(headers)
	return slices.ContainsFunc([]string{"basic ", "bearer ", "set-cookie"}, func(sign string) bool { return bytes.Contains(headers, []byte(sign)) })
}

// pipDefaults asks the user's pip for its index, and for where that keeps its files.
func (f *finder) pipDefaults(ctx context.Context, python, base string) []string {
	const question = "import sys; sys.path += sys.argv[1:]; from pip._internal.models.index import PyPI; print(PyPI.simple_url, 'https://' + PyPI.file_storage_domain)"
	places := slices.Concat(globIn(base, "lib/python3*/*-packages"), globIn(base, "lib/python3*/ensurepip/_bundled/pip-*.whl"), globIn(base, "share/python-wheels/pip-*.whl"))
	places = slices.DeleteFunc(places, func(path string) bool { return !f.trusts(path) })
	answer, _, _ := f.ask(ctx, nil, python, slices.Concat(isolated, []string{question}, places)...) // with no pip there are none
	return strings.Fields(answer)
}
