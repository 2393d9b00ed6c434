package codeindex

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Identity says what a project is.
type Identity struct {
	// Name is what the manifest at the top gives, if there is one.
	Name string
	// Languages has the one with the most lines first, and Frameworks has agent frameworks first.
	Languages, Frameworks []string
	// Scale is micro, small, medium or large, by Lines.
	Scale string
	// Files and Lines count source code only.
	Files, Lines int
}

// Identity reads the code and the manifests.
func (s *Snapshot) Identity() Identity {
	var id Identity
	lines, used := map[string]int{}, map[string]bool{}
	for _, f := range s.files {
		if f.language != "" {
			id.Files, id.Lines = id.Files+1, id.Lines+len(f.starts)
			lines[f.language] += len(f.starts)
		}
		for _, r := range f.imports {
			used[r.Qualifier], used[r.Qualifier+"."+r.Name] = true, true
		}
		switch path.Base(f.path) {
		case "go.mod", "package.json", "pyproject.toml", "requirements.txt", "Cargo.toml":
			id.Name = cmp.Or(id.Name, manifestName(f))
			for _, dependency := range dependencies(f) {
				used[dependency] = true
			}
		}
	}
	id.Languages = slices.SortedFunc(maps.Keys(lines), func(a, b string) int {
		return cmp.Or(lines[b]-lines[a], cmp.Compare(a, b))
	})
	id.Frameworks = frameworks(used)
	switch {
	case id.Lines < 2_000:
		id.Scale = "micro"
	case id.Lines < 20_000:
		id.Scale = "small"
	case id.Lines < 200_000:
		id.Scale = "medium"
	default:
		id.Scale = "large"
	}
	return id
}

func manifestName(f *file) string {
	var pattern string
	switch f.path {
	case "go.mod":
		pattern = `(?m)^module\s+"?(?:\S*?/)??([^/\s"]+)(?:/v\d+)?"?\s*(?://.*)?$`
	case "package.json":
		pattern = `^[^{]*\{(?:[^{}]|\{[^{}]*\})*?"name"\s*:\s*"([^"]+)"`
	case "pyproject.toml", "Cargo.toml":
		pattern = `(?m)^\[(?:project|package|tool\.poetry)\].*\n(?:(?:[^\[\n].*)?\n)*?name\s*=\s*["']([^"']+)`
	default:
		return ""
	}
	if found := regexp.MustCompile(pattern).FindStringSubmatch(f.text); found != nil {
		return found[1]
	}
	return ""
}

// dependencies gives the words of a manifest that stand where a package's name would.
func dependencies(manifest *file) (names []string) {
	for _, found := range regexp.MustCompile(
		`(?m)(?:^\s*(?:require )?"?|[\[,{]\s*["'])([\w@][\w@./-]*)(.*// indirect)?`).FindAllStringSubmatch(manifest.folded,
		-1) {
		if found[2] == "" {
			names = append(names, found[1])
		}
	}
	return names
}

func frameworks(used map[string]bool) (found []string) {
	for _, framework := range [][]string{
		{"LangGraph", "langgraph", "@langchain/langgraph"},
		{"Google ADK", "google.adk", "google-adk", "@google/adk", "google.golang.org/adk"},
		{"Claude Agent SDK", "claude_agent_sdk", "claude-agent-sdk", "@anthropic-ai/claude-agent-sdk"},
		{"OpenAI Agents SDK", "openai-agents", "@openai/agents"},
		{"Pydantic AI", "pydantic_ai", "pydantic-ai"},
		{"CrewAI", "crewai"},
		{"LlamaIndex", "llama_index", "llama-index", "llamaindex"},
		{"LangChain", "langchain", "langchain_core", "@langchain/core"},
		{"Vercel AI SDK", "@ai-sdk"},
		{"Django", "django"}, {"FastAPI", "fastapi"}, {"Flask", "flask"},
		{"Next.js", "next"}, {"NestJS", "@nestjs/core"}, {"Express", "express"}, {"Angular", "@angular/core"},
		{"React", "react"}, {"Vue", "vue"}, {"Svelte", "svelte"},
		{"Gin", "github.com/gin-gonic/gin"}, {"Echo", "github.com/labstack/echo"}, {"chi", "github.com/go-chi/chi"},
		{"Fiber", "github.com/gofiber/fiber"},
	} {
		for module := range used {
			if slices.ContainsFunc(framework[1:], func(name string) bool {
				rest, ok := strings.CutPrefix(module, name)
				return ok && (rest == "" || rest[0] == '.' || rest[0] == '/')
			}) {
				found = append(found, framework[0])
				break
			}
		}
	}
	return found
}

// languageOf is empty for what is not a program's source.
func languageOf(file string) string {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return "Go"
	case ".py", ".pyi":
		return "Python"
	case ".ts", ".tsx", ".mts", ".cts":
		return "TypeScript"
	case ".js", ".jsx", ".mjs", ".cjs":
		return "JavaScript"
	case ".rs":
		return "Rust"
	case ".java":
		return "Java"
	case ".kt":
		return "Kotlin"
	case ".cs":
		return "C#"
	case ".c", ".h":
		return "C"
	case ".cc", ".cpp", ".hpp":
		return "C++"
	case ".rb":
		return "Ruby"
	case ".php":
		return "PHP"
	case ".swift":
		return "Swift"
	case ".sh":
		return "Shell"
	}
	return ""
}

// family is the same for languages that can call each other.
func family(language string) string {
	if language == "TypeScript" {
		return "JavaScript"
	}
	return language
}
