package toolchain

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/toolports.git/tools-exec/internal/npmrc"
)

// npmOwnKeys name the user's own folders and proxy, which commands cannot reach.
var npmOwnKeys = strings.Fields("cache prefix store-dir proxy https-proxy noproxy cafile")

func (f *finder) findNode() error {
	program := f.locate("node", append(f.nvmFolders(), f.inHome(".volta/bin"), f.inHome(".local/share/fnm/aliases/default/bin"))...)
	if program == "" {
		return notInstalled("node")
	}
	node, _, err := f.ask(f.ctx, nil, program, "-p", "process.execPath")
	if err != nil {
		return err
	}
	if !f.isProgram(node) {
		return notInstalled("node")
	}
	f.install(node, "node", "npm", "npx", "corepack", "pnpm", "yarn")
	f.allow("npm npx")
	f.projectPath = append(f.projectPath, "node_modules/.bin")
	f.packageFolders = append(f.packageFolders, "node_modules")

	lines, values := f.npmSettings(filepath.Dir(filepath.Dir(node)))
	if bundle := f.lendBundle(values["cafile"]); bundle != "" {
		lines = append(lines, "cafile="+bundle)
	}
	// Its cache is new, so npm would look for its own next version and fail to reach the registry.
	lines = append([]string{"update-notifier=false"}, lines...)
	settings, err := f.cache.write("npmrc", []byte(strings.Join(lines, "\n")+"\n"))
	f.fail(err)
	f.setenv("npm_config_userconfig", settings)
	f.setenv("npm_config_cache", f.cache.in("npm"))
	f.setenv("COREPACK_HOME", f.cache.in("corepack"))
	downloads := filepath.Join(cmp.Or(values["cache"], f.inHome(".npm")), "_cacache")
	f.reuse(filepath.Join(downloads, "content-v2"), "npm/_cacache/content-v2", files(link))
	if index := filepath.Join(downloads, "index-v5"); f.exists(index) {
		f.cache.seeds = append(f.cache.seeds, seed{index, "npm/_cacache/index-v5", func(rel string, isDir bool) action { return pickNpmRecord(filepath.Join(index, rel), isDir) }})
	}
	f.registries = append(f.registries, func(ctx context.Context) []string { return f.npmRegistries(ctx, node, values) })
	return nil
}

// pickNpmRecord takes the files that say which download is which, unless an address or a
// header in one may hold a credential.
func pickNpmRecord(path string, isDir bool) action {
	if isDir {
		return enter
	}
	record, err := os.ReadFile(path)
	if err != nil || mentionsCredential(record) {
		return skip
	}
	for _, address := range quotedAddress().FindAllString(string(record), -1) {
		if npmrc.PlainAddress(address) != address {
			return skip
		}
	}
	return clone
}

var quotedAddress = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^"]+`) })

// nvmFolders returns nvm's installations, its default first.
func (f *finder) nvmFolders() []string {
	dir := f.folder("NVM_DIR", ".nvm")
	all := newestIn(dir, "versions/node/*/bin")
	chosen := "v" + strings.TrimPrefix(strings.TrimSpace(f.settings(filepath.Join(dir, "alias", "default"))), "v") + "."
	isOther := func(bin string) bool { return !strings.HasPrefix(filepath.Base(filepath.Dir(bin))+".", chosen) }
	return append(slices.DeleteFunc(slices.Clone(all), isOther), all...)
}

// npmSettings returns the user's settings without credentials, as lines for commands and by key.
func (f *finder) npmSettings(prefix string) (lines []string, values map[string]string) {
	userFile := cmp.Or(os.Getenv("npm_config_userconfig"), os.Getenv("NPM_CONFIG_USERCONFIG"), f.inHome(".npmrc"))
	texts := []string{f.settings(filepath.Join(prefix, "etc", "npmrc")), f.settings(userFile)}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		key, isSetting := strings.CutPrefix(strings.ToLower(name), "npm_config_")
		if isSetting && !strings.ContainsAny(value, "\r\n") {
			texts = append(texts, strings.ReplaceAll(key, "_", "-")+"="+value)
		}
	}
	values = map[string]string{}
	for _, text := range texts { // a later line wins, in npm too
		kept, _ := npmrc.Redact(text)
		for line := range strings.FieldsFuncSeq(kept, func(r rune) bool { return r == '\r' || r == '\n' }) {
			key, value, _ := strings.Cut(strings.TrimPrefix(line, "\ufeff"), "=")
			key = strings.TrimSpace(key)
			values[key] = strings.Trim(value, `"' `)
			if !slices.Contains(npmOwnKeys, key) && !strings.Contains(value, "${") { // npm refuses a variable that is not set
				lines = append(lines, line)
			}
		}
	}
	return lines, values
}

func (f *finder) npmRegistries(ctx context.Context, node string, values map[string]string) (addresses []string) {
	for key, value := range values {
		if strings.HasSuffix(key, ":registry") {
			addresses = append(addresses, value)
		}
	}
	if values["registry"] != "" {
		return append(addresses, values["registry"])
	}
	npm := filepath.Join(filepath.Dir(node), "npm")
	if !f.isProgram(npm) {
		npm = f.locate("npm")
	}
	address, _, _ := f.ask(ctx, []string{"npm_config_update_notifier=false"}, npm, "config", "get", "registry") // with no npm there is none
	return append(addresses, address)
}
