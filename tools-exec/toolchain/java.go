package toolchain

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/toolports.git/tools-exec/internal/place"
)

// mavenSettings are those of settings.xml that commands get. Its servers, proxies and
// properties are where credentials are kept.
type mavenSettings struct {
	XMLName         xml.Name       `xml:"settings"`
	LocalRepository string         `xml:"localRepository,omitempty"`
	Offline         string         `xml:"offline,omitempty"`
	PluginGroups    []string       `xml:"pluginGroups>pluginGroup"`
	Mirrors         []mavenSource  `xml:"mirrors>mirror"`
	Profiles        []mavenProfile `xml:"profiles>profile"`
	ActiveProfiles  []string       `xml:"activeProfiles>activeProfile"`
}

type mavenProfile struct {
	ID         string `xml:"id,omitempty"`
	Activation *struct {
		ByDefault string `xml:"activeByDefault,omitempty"`
		JDK       string `xml:"jdk,omitempty"`
	} `xml:"activation"`
	Repositories       []mavenSource `xml:"repositories>repository"`
	PluginRepositories []mavenSource `xml:"pluginRepositories>pluginRepository"`
}

// A mavenSource is a mirror or a repository.
type mavenSource struct {
	ID        string       `xml:"id,omitempty"`
	URL       string       `xml:"url"`
	MirrorOf  string       `xml:"mirrorOf,omitempty"`
	Blocked   string       `xml:"blocked,omitempty"`
	Releases  *mavenPolicy `xml:"releases"`
	Snapshots *mavenPolicy `xml:"snapshots"`
}

type mavenPolicy struct {
	Enabled        string `xml:"enabled,omitempty"`
	UpdatePolicy   string `xml:"updatePolicy,omitempty"`
	ChecksumPolicy string `xml:"checksumPolicy,omitempty"`
}

func (f *finder) findJava() error {
	candidates := filepath.Join(f.folder("SDKMAN_DIR", ".sdkman"), "candidates")
	java := filepath.Join(os.Getenv("JAVA_HOME"), "bin", "java") // Maven prefers it to the PATH
	if !f.isProgram(java) {
		java = f.locate("java", filepath.Join(candidates, "java", "current", "bin"))
	}
	if java == "" {
		return notInstalled("java")
	}
	_, properties, err := f.ask(f.ctx, nil, java, "-XshowSettings:properties", "-version")
	if err != nil {
		return err
	}
	found := regexp.MustCompile(`(?m)^\s*java\.home = (.*)$`).FindStringSubmatch(properties)
	if found == nil {
		return notInstalled("java")
	}
	home := strings.TrimSuffix(found[1], "/jre") // as in Java 8
	if !f.isProgram(filepath.Join(home, "bin", "java")) || !f.lend(home) {
		return notInstalled("java")
	}
	f.path = append(f.path, filepath.Join(home, "bin"))
	f.install(filepath.Join(home, "bin", "java"), "java", "javac", "jar")
	f.setenv("JAVA_HOME", home)
	// The JVM takes its home folder from the list of users, whatever $HOME says.
	f.setenv("JAVA_TOOL_OPTIONS", `-Duser.home="`+f.cache.in("java")+`"`)
	f.setUpMaven(f.locate("mvn", filepath.Join(os.Getenv("MAVEN_HOME"), "bin"), filepath.Join(candidates, "maven", "current", "bin")))
	return nil
}

// setUpMaven also serves a project's own wrapper, where Maven is not installed.
func (f *finder) setUpMaven(mvn string) {
	var home string
	if mvn != "" && !isShim(mvn) {
		mvn = place.Real(mvn)
		home = filepath.Dir(filepath.Dir(mvn))
		f.install(mvn, "mvn")
		f.lend(filepath.Join(home, "boot"), filepath.Join(home, "conf", "logging"))
	}
	settings := f.mavenSettings(f.inHome(".m2/settings.xml"))
	global := f.mavenSettings(filepath.Join(home, "conf", "settings.xml"))
	settings.Mirrors = append(settings.Mirrors, slices.DeleteFunc(global.Mirrors, func(theirs mavenSource) bool {
		return slices.ContainsFunc(settings.Mirrors, func(own mavenSource) bool { return own.ID == theirs.ID })
	})...)
	downloads := strings.ReplaceAll(cmp.Or(settings.LocalRepository, f.inHome(".m2/repository")), "${user.home}", f.home)
	settings.LocalRepository = ""
	text, err := xml.MarshalIndent(settings, "", "  ")
	f.fail(err)
	f.cache.files["java/.m2/settings.xml"] = text
	f.setenv("MAVEN_USER_HOME", f.cache.in("java/.m2"))
	f.reuse(downloads, "java/.m2/repository", func(rel string, isDir bool) action { return pickArtifact(downloads, rel, isDir) })
	f.registries = append(f.registries, func(context.Context) []string { return mavenRegistries(home, settings) })
}

func (f *finder) mavenSettings(path string) (s mavenSettings) {
	text := f.settings(path)
	if strings.TrimSpace(text) == "" {
		return s
	}
	if decodeXML(text, &s) != nil {
		f.malformed(path, "XML")
	}
	s.XMLName = xml.Name{}
	for _, sources := range s.sources() {
		for i := range sources {
			sources[i].URL = plainAddress(strings.TrimSpace(sources[i].URL))
		}
	}
	return s
}

// decodeXML takes text that is decoded already, whatever its first line says.
func decodeXML(text string, into any) error {
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "?")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder.Decode(into)
}

func (s *mavenSettings) sources() [][]mavenSource {
	all := [][]mavenSource{s.Mirrors}
	for _, profile := range s.Profiles {
		all = append(all, profile.Repositories, profile.PluginRepositories)
	}
	return all
}

// pickArtifact leaves what the user has built and installed, which Maven would write again in place.
func pickArtifact(downloads, rel string, isDir bool) action {
	name := filepath.Base(rel)
	switch {
	case isDir:
		_, err := os.Lstat(filepath.Join(downloads, rel, "maven-metadata-local.xml"))
		if err == nil || strings.HasSuffix(name, "-SNAPSHOT") {
			return skip
		}
		return enter
	case strings.HasPrefix(name, "maven-metadata-") && strings.HasSuffix(name, ".xml"):
		return clone
	}
	return files(link, ".jar", ".pom")(rel, false)
}

func mavenRegistries(home string, s mavenSettings) (addresses []string) {
	mirrored := false
	for _, source := range slices.Concat(s.sources()...) {
		if source.Blocked == "true" {
			continue
		}
		addresses = append(addresses, source.URL)
		mirrored = mirrored || source.ID == "central" || slices.ContainsFunc(strings.Split(source.MirrorOf, ","), func(of string) bool {
			return slices.Contains([]string{"*", "external:*", "central"}, strings.TrimSpace(of))
		})
	}
	if mirrored {
		return addresses
	}
	for _, jar := range globIn(home, "lib/maven-model-builder*.jar") {
		addresses = append(addresses, defaultRepositories(jar)...)
	}
	return addresses
}

// defaultRepositories reads the project file that Maven puts beneath every other.
func defaultRepositories(jar string) (addresses []string) {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return nil
	}
	defer archive.Close()
	text, _ := fs.ReadFile(archive, "org/apache/maven/model/pom-4.0.0.xml") // without it there are none
	var project mavenProfile
	_ = decodeXML(string(text), &project)
	for _, source := range project.Repositories {
		addresses = append(addresses, source.URL)
	}
	return addresses
}
