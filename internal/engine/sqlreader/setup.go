package sqlreader

import (
	"crypto/rand"
	"fmt"
	"html"
	"strings"
)

// Statements creates some users, or brings them up to date. It holds no password, only salted hashes.
func Statements(users ...User) string {
	var out strings.Builder
	for _, u := range users {
		name, salt := Identifier(u.Name), rand.Text()
		signIn := fmt.Sprintf("IDENTIFIED WITH sha256_hash BY '%s' SALT '%s'", u.hash(salt), salt)
		if u.Password == "" {
			signIn += " HOST NONE"
		}
		var settings []string
		for _, s := range u.settings {
			line := s.name + " = " + literal(s.value)
			if s.name == "max_execution_time" && u.setsTime {
				line += " MIN 1 MAX " + maxToolSeconds + " CHANGEABLE_IN_READONLY"
			}
			settings = append(settings, line)
		}
		// A user that views name cannot be replaced, only altered.
		fmt.Fprintf(&out, "CREATE USER IF NOT EXISTS %s\n    %s;\n", name, signIn)
		fmt.Fprintf(&out, "ALTER USER %s\n    %s\n    SETTINGS %s;\n", name, signIn, strings.Join(settings, ",\n        "))
		fmt.Fprintf(&out, "%s TO %s WITH REPLACE OPTION;\n\n", u.grant(), name)
	}
	return out.String()
}

// GrantsTo gives the statements that let the services' own user keep the views up to date.
func (n Names) GrantsTo(user string) string {
	return fmt.Sprintf("GRANT ALL ON %s.* TO %s;\nGRANT SET DEFINER ON %s TO %[2]s;\n",
		Identifier(n.Views()), Identifier(user), Identifier(n.Owner()))
}

// XML defines some users in a file for ClickHouse's folder users.d.
func XML(users ...User) string {
	var profiles, accounts []string
	for _, u := range users {
		var settings []string
		for _, s := range u.settings {
			settings = append(settings, leaf(s.name, s.value))
		}
		if u.setsTime {
			bounds := leaf("min", "1") + leaf("max", maxToolSeconds) + "<changeable_in_readonly/>"
			settings = append(settings, element("constraints", element("max_execution_time", bounds)))
		}
		password, networks := leaf("password_sha256_hex", u.hash("")), leaf("networks", leaf("ip", "::/0"))
		if u.PasswordEnv != "" {
			password = `<password from_env="` + u.PasswordEnv + `"/>`
		} else if u.Password == "" {
			networks = "<networks/>"
		}
		grants := leaf("grants", leaf("query", html.EscapeString(u.grant())))
		profile := strings.ReplaceAll(u.Name, ".", "_") // ClickHouse finds none that has a dot
		profiles = append(profiles, element(profile, settings...))
		accounts = append(accounts, element(u.Name, password, networks, leaf("profile", profile), grants))
	}
	return element("clickhouse", element("profiles", profiles...), element("users", accounts...)) + "\n"
}

func leaf(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }

func element(name string, children ...string) string {
	const indent = "\n    "
	return leaf(name, indent+strings.ReplaceAll(strings.Join(children, "\n"), "\n", indent)+"\n")
}
