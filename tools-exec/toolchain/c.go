package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

func (f *finder) findC() error {
	compiler := cmp.Or(f.locate("cc"), f.locate("gcc"), f.locate("clang"))
	if compiler == "" {
		return notInstalled("a C compiler")
	}
	f.install(compiler, filepath.Base(compiler))
	f.allow("cc c++ gcc g++ clang clang++ clang-format clang-tidy ar cmake ctest ninja meson pkg-config")
	f.lendSource("/usr/include")
	for name := range strings.FieldsSeq("CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS") {
		f.setenv(name, os.Getenv(name))
	}
	f.setenv("CCACHE_DIR", f.cache.in("ccache"))
	return nil
}
