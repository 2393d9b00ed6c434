package mcpserver

import "testing"

func TestEveryCloneNamesTheSameProject(t *testing.T) {
	for remote, want := range map[string]string{
		"git@github.com:Acme/shop.git":               "github.com/acme/shop",
		"ssh://git@github.com:22/acme/shop":          "github.com/acme/shop",
		"https://me:token@github.com/acme/shop.git/": "github.com/acme/shop",
		"/srv/git/shop.git":                          "shop",
		"../shop/.git":                               "shop",
		"":                                           "",
	} {
		if got := remoteName(remote); got != want {
			t.Errorf("%q gives %q, want %q", remote, got, want)
		}
	}
}
