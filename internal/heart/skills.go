package heart

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/talk"
)

//go:embed skills
var shipped embed.FS

// Skill is a Markdown file of instructions. A question that starts with /NAME invokes it.
type Skill struct {
	Name         string `json:"name"`
	Description  string `json:"description" doc:"The file's first line, or the description in its front matter."`
	Instructions string `json:"-"`
}

var (
	invocation  = regexp.MustCompile(`^\s*/([\w-]+)(\s|$)`)
	frontMatter = regexp.MustCompile(`(?s)^---\n(.*?)\n---\n`)
	described   = regexp.MustCompile(`(?m)^description:(.*)$`)
)

// Invoked gives the name of the skill that a question invokes, if any.
func Invoked(question string) string {
	if match := invocation.FindStringSubmatch(question); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// SkillsIn reads a folder's skills by name. A folder that does not exist has none.
func SkillsIn(dir string) (map[string]Skill, error) {
	if dir == "" {
		return nil, nil
	}
	return readSkills(os.DirFS(dir))
}

func readSkills(folder fs.FS) (map[string]Skill, error) {
	skills := map[string]Skill{}
	files, err := fs.ReadDir(folder, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return skills, nil
	}
	for _, file := range files {
		name, isMarkdown := strings.CutSuffix(strings.ToLower(file.Name()), ".md")
		if !isMarkdown || file.IsDir() || Invoked("/"+name) != name {
			continue
		}
		content, err := fs.ReadFile(folder, file.Name())
		if err != nil {
			return nil, err
		}
		text, err := talk.TextOf(file.Name(), content)
		if err != nil {
			return nil, err
		}
		text = strings.ReplaceAll(text, "\r\n", "\n")
		front := frontMatter.FindString(text)
		text = strings.TrimSpace(text[len(front):])
		description, _, _ := strings.Cut(text, "\n")
		if match := described.FindStringSubmatch(front); match != nil {
			description = match[1]
		}
		skills[name] = Skill{name, strings.Trim(description, `# "`), text}
	}
	return skills, err
}

// Skills lists those that ship and the operator's, which replace any of the same name.
func (h *Heart) Skills() ([]Skill, error) {
	folder, _ := fs.Sub(shipped, "skills") // it is embedded
	skills, _ := readSkills(folder)
	own, err := SkillsIn(h.cfg.Skills)
	if err != nil {
		return nil, fmt.Errorf("%w: a skill on the server cannot be read: %w", ErrInvalid, err)
	}
	maps.Copy(skills, own)
	return page.Map(slices.Sorted(maps.Keys(skills)), func(name string) Skill { return skills[name] }), nil
}

func (h *Heart) instructionsFor(question string) (string, error) {
	name := Invoked(question)
	if name == "" {
		return "", nil
	}
	skills, err := h.Skills()
	if err != nil {
		return "", err
	}
	for _, skill := range skills {
		if skill.Name == name {
			return skill.Instructions, nil
		}
	}
	return "", fmt.Errorf("%w: there is no skill /%.80s, only %s", ErrInvalid, name, strings.Join(page.Map(skills, func(s Skill) string { return "/" + s.Name }), ", "))
}
