package heart

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/heartfiles"
)

//go:embed skills
var shipped embed.FS

// Skills lists those that ship and the operator's, which replace any of the same name.
func (h *Heart) Skills() ([]transcript.Skill, error) {
	folder, _ := fs.Sub(shipped, "skills") // it is embedded
	skills, _ := heartfiles.ReadSkills(folder)
	own, err := heartfiles.SkillsIn(h.cfg.Skills)
	if err != nil {
		return nil, fmt.Errorf("%w: a skill on the server cannot be read: %w", ErrInvalid, err)
	}
	maps.Copy(skills, own)
	return page.Map(slices.Sorted(maps.Keys(skills)), func(name string) transcript.Skill { return skills[name] }), nil
}

func (h *Heart) instructionsFor(question string) (string, error) {
	name := heartfiles.Invoked(question)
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
	return "", fmt.Errorf("%w: there is no skill /%.80s, only %s", ErrInvalid, name,
		strings.Join(page.Map(skills, func(s transcript.Skill) string { return "/" + s.Name }), ", "))
}
