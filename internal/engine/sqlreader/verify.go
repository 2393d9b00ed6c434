package sqlreader

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ErrOff says that ClickHouse is not set up to confine users' SQL.
var ErrOff = errors.New("SQL is off")

// Off is ErrOff with its cause.
func Off(cause string, args ...any) error {
	return fmt.Errorf("%w: %s. An operator turns it on with what `synapsee sql setup` prints",
		ErrOff, fmt.Sprintf(cause, args...))
}

// Verify gives ErrOff unless ClickHouse confines the reader as Users says.
func (r *Reader) Verify(ctx context.Context) error {
	if r.address == "" {
		return Off("it needs ClickHouse's HTTP interface, and the server has no --sql-address")
	}
	if r.password == "" {
		return Off("the ClickHouse user %s needs a password, and the server has no --sql-password", r.Reader())
	}
	grants, err := r.send(ctx, url.Values{}, "SHOW GRANTS FINAL")
	if _, refused := errors.AsType[*QueryError](err); refused {
		return Off("ClickHouse does not let the user %s sign in", r.Reader())
	}
	if err != nil {
		return err
	}
	wanted := fmt.Sprintf(`"GRANT SELECT ON %s.* TO %s"`, r.Views(), r.Reader())
	if len(grants.Rows) != 1 || strings.ReplaceAll(string(grants.Rows[0][0]), "`", "") != wanted {
		return Off("the ClickHouse user %s must have no grant but %s", r.Reader(), wanted)
	}
	if err := r.verifySettings(ctx); err != nil {
		return err
	}
	// A server can be set up so that these need no grant. All workspaces' queries are this user's.
	for _, probe := range []struct{ query, cause string }{
		{"SELECT 1 FROM system.processes LIMIT 0",
			"system tables: set access_control_improvements.select_from_system_db_requires_grant on the server"},
		{"SELECT file('/dev/null', '')", "files"},
	} {
		_, err := r.send(ctx, url.Values{}, probe.query)
		if refusal, is := errors.AsType[*QueryError](err); err == nil || is && refusal.code != codeAccessDenied {
			return Off("the ClickHouse user %s can read %s", r.Reader(), probe.cause)
		} else if !is {
			return err
		}
	}
	return nil
}

// verifySettings lets an operator choose other limits, but not none.
func (r *Reader) verifySettings(ctx context.Context) error {
	var tests []string
	for _, s := range limits[1:] {
		tests = append(tests, fmt.Sprintf("if(toFloat64(getSetting('%s')) > 0, '', '%[1]s')", s.name))
	}
	// With break, ClickHouse would give a part of the answer for the whole.
	fixed := []setting{limits[0], {"timeout_overflow_mode", "throw"}, {"result_overflow_mode", "throw"}}
	tests = append(tests, settingTests(append(fixed, answerForm...))...)
	var missing string
	if err := r.row(ctx, "SELECT "+firstOf(tests), &missing); err != nil {
		return err
	}
	if missing != "" {
		return Off("the ClickHouse user %s lacks its setting %s", r.Reader(), missing)
	}
	return nil
}

// settingTests gives SQL for each setting: its name if it has another value, else an empty string.
func settingTests(settings []setting) (tests []string) {
	for _, s := range settings {
		tests = append(tests, fmt.Sprintf("if(getSetting('%s') = '%s', '', '%[1]s')", s.name, s.value))
	}
	return tests
}

func firstOf(tests []string) string {
	return "arrayFirst(name -> name != '', [" + strings.Join(tests, ", ") + "])"
}

// StatusView is the name of a view with one row, which tells how the others are set up.
const StatusView = "status"

// StatusDefinition is the query of StatusView. version stands for the definitions of the other views.
func (n Names) StatusDefinition(version string) string {
	// An owner without readonly would take that from the reader, with all else.
	unlocked := fmt.Sprintf("if(getSetting('%s') = '%s', 'readonly', '')", marker.name, marker.value)
	return fmt.Sprintf("SELECT %s AS workspace, %s AS version, %s AS missing_setting",
		n.WorkspaceSQL(), literal(version), firstOf(append(settingTests(ownerSettings), unlocked)))
}

// Version gives that of the views, which is empty if there are none. It gives ErrOff unless their owner is as Users says.
func (r *Reader) Version(ctx context.Context) (version string, err error) {
	var missing string
	err = r.row(ctx, "SELECT version, missing_setting FROM "+Identifier(r.Views())+"."+StatusView, &version, &missing)
	if _, refused := errors.AsType[*QueryError](err); refused {
		return "", nil
	}
	if missing != "" {
		return "", Off("the ClickHouse user %s lacks its setting %s", r.Owner(), missing)
	}
	return version, err
}
