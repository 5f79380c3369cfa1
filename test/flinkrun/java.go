// Package flinkrun runs Apache Flink from its jars alone, for benchmarks, tests and the example.
package flinkrun

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// Java runs classes with Flink's jars.
type Java struct {
	// Dir holds the compiled classes, and all that the programs write.
	Dir       string
	classPath string
}

// installed is an error unless lib holds Flink's jars and there is a compiler.
func installed(lib string) error {
	if jars, _ := filepath.Glob(filepath.Join(lib, "flink-dist*.jar")); lib == "" || len(jars) == 0 {
		return fmt.Errorf("no Flink jars in %q; make flink installs them, and FLINK_LIB names their folder", lib)
	}
	_, err := exec.LookPath("javac")
	return err
}

// Need returns the folder of Flink's jars. Without them it skips the test, or in CI fails it.
func Need(t interface {
	Fatal(...any)
	Skip(...any)
}) string {
	lib := os.Getenv("FLINK_LIB")
	if err := installed(lib); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return lib
}

// Compile compiles a source file into dir, where it also looks for the classes that the file uses.
func Compile(lib, dir, source string) (Java, error) {
	j := Java{Dir: dir, classPath: dir + ":" + filepath.Join(lib, "*")}
	if err := installed(lib); err != nil {
		return j, err
	}
	javac := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-encoding", "UTF-8", "-cp", j.classPath, "-d", dir, source)
	if output, err := javac.CombinedOutput(); err != nil {
		return j, fmt.Errorf("javac: %w\n%s", err, output)
	}
	return j, nil
}

// Command returns a JVM with the given options. On Linux it does not outlive this process.
func (j Java) Command(options []string, class string, arguments ...string) *exec.Cmd {
	common := []string{
		"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
		"-Xlog:disable", "-Xlog:all=warning:stderr", "-Djava.io.tmpdir=" + j.Dir, "-cp", j.classPath,
	}
	cmd := exec.Command("java", slices.Concat(common, options, []string{class}, arguments)...)
	cmd.SysProcAttr = mortal
	return cmd
}
