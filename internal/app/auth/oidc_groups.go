package auth

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

const everyWorkspace = "*"

// GroupRule gives the members of a group a role in a workspace.
type GroupRule struct {
	Group string
	access.Grant
}

// UnmarshalText reads GROUP=WORKSPACE:ROLE. The group may hold any character, as LDAP's names do.
func (rule *GroupRule) UnmarshalText(text []byte) error {
	spec := strings.TrimSpace(string(text))
	at := strings.LastIndexByte(spec, '=')
	name, role, _ := strings.Cut(spec[at+1:], ":")
	if at < 1 || !access.Role(role).Allows(access.Usage) {
		return fmt.Errorf("%q is not GROUP=WORKSPACE:ROLE with the role usage, read, write or admin", spec)
	}
	*rule = GroupRule{spec[:at], access.Grant{Workspace: name, Role: access.Role(role)}}
	if name == everyWorkspace {
		return nil
	}
	return workspace.Validate(name)
}

// mapped leaves out the groups that no rule names.
func (c OIDCConfig) mapped(groups []string) []string {
	return slices.DeleteFunc(groups, func(group string) bool {
		return !slices.ContainsFunc(c.Groups, func(rule GroupRule) bool { return rule.Group == group })
	})
}

// caller applies the rules at each request, so that a changed rule holds for those who are signed in already.
// Where several apply, the highest role wins.
func (c OIDCConfig) caller(v visit, wanted string) (access.Caller, error) {
	roles := map[string]access.Role{}
	var first string
	for _, rule := range c.Groups {
		if slices.Contains(v.groups, rule.Group) {
			roles[rule.Workspace] = higher(roles[rule.Workspace], rule.Role)
			if first == "" && rule.Workspace != everyWorkspace {
				first = rule.Workspace
			}
		}
	}
	if len(roles) == 0 {
		return access.Caller{}, errEnded
	}
	name, err := workspace.FromHeader(cmp.Or(wanted, first))
	if err != nil {
		return access.Caller{}, err
	}
	everywhere := roles[everyWorkspace]
	caller := access.Caller{
		Workspace: name, Role: higher(roles[name], everywhere), Name: v.name, ID: v.subject,
		AnyWorkspace: everywhere != "",
	}
	if caller.Role == "" {
		return access.Caller{}, fmt.Errorf("%w: none of your groups has a role in that workspace",
			workspace.ErrForbidden)
	}
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		caller.Grants = append(caller.Grants, access.Grant{Workspace: name, Role: higher(roles[name], everywhere)})
	}
	return caller, nil
}

func higher(a, b access.Role) access.Role {
	if b == "" || a.Allows(b) {
		return a
	}
	return b
}
