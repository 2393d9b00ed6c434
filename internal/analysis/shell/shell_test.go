package shell

import (
	"testing"

	"github.com/synapsee/synapsee/internal/run/conversation"
)

func TestKinds(t *testing.T) {
	for want, lines := range map[Kind][]string{
		Check: {
			"pytest -q", "cd app && CI=1 timeout 60 python3.12 -m pytest tests/", "go test ./...", "npm run test:unit",
			"uv run pytest", "./gradlew clean build", "make", "make -j4 check", `/bin/bash -lc 'cargo build'`,
			"bash -lc go vet ./...", "npx tsc --noEmit", "bin/test sympy", "python manage.py test", "node --test",
		},
		Program: {"python repro.py", "python - <<'EOF'\nimport pytest\npytest\nEOF"},
		Other: {
			"", "ls tests", "grep -r pytest .", "pip install pytest", `git commit -m "fix; make test"`, "test -f x",
			"pytest --version", "make clean", "go mod tidy", "git stash && pytest", "cat > a.sh <<EOF\ngo test\nEOF",
		},
	} {
		for _, line := range lines {
			if got := Parse(line).Kind; got != want {
				t.Errorf("%q is of the kind %d, want %d", line, got, want)
			}
		}
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct{ line, result, want string }{
		{"pytest", "<returncode>1</returncode>", "exit status 1"},
		{"go build", `{"stdout": "", "exit_code": 2}`, "exit status 2"},
		{"cargo test", "Wall time: 1 s\nProcess exited with code 101", "exit status 101"},
		{"pytest | tail", `{"exitCode": 0, "stdout": "x\n=== 2 failed, 5 passed in 1s ==="}`, "2 failed"},
		{"go test ./...", "ok\ta\nFAIL\tb\t0.1s", "FAIL\tb\t0.1s"},
		{"pytest", "Exit code 0\nlog: 3 retries, 1 failed", ""},
		{"cargo test", "test result: ok. 5 passed; 0 failed", ""},
		{"pytest | grep FAILED", "<returncode>1</returncode>", ""},
		{"pytest && git push", "Exit code 1\n5 passed\nrejected", ""},
	} {
		if got := Parse(c.line).Failure(&conversation.Step{Result: &conversation.Text{Body: c.result}}); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.line, c.result, got, c.want)
		}
	}
}
