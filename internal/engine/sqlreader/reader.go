package sqlreader

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// Config says how the API's reader reaches ClickHouse, where that is not as the services do.
type Config struct {
	Password string `name:"sql-password" placeholder:"PASSWORD" help:"The password of the ClickHouse user that runs users' SQL. Default: that of --clickhouse-url."`
	Address  string `name:"sql-address" placeholder:"URL" help:"ClickHouse's HTTP interface, for users' SQL, as in https://host:8443. Default: that of --clickhouse-url, unless that has the native protocol."`
}

// Reader is safe for concurrent use.
//
// It speaks HTTP itself. The driver would decode whatever bytes a query chose to answer with.
type Reader struct {
	Names
	address, password string
	client            *http.Client
}

// New takes what the config leaves open from the services' account. It reaches no server.
func New(cfg Config, services store.Account) (*Reader, error) {
	if cfg.Address != "" {
		address, err := ops.ParseURL("--sql-address", cfg.Address, "https://host:8443")
		if err != nil {
			return nil, err
		}
		if address.Scheme != "http" && address.Scheme != "https" || address.User != nil || address.RawQuery != "" {
			return nil, errors.New("--sql-address is not a URL like https://host:8443")
		}
	}
	return &Reader{
		Names:   Names{services.Database},
		address: cmp.Or(cfg.Address, services.HTTPAddress), password: cmp.Or(cfg.Password, services.Password),
		client: &http.Client{
			Timeout: MaxTime + 10*time.Second,
			Transport: &http.Transport{
				TLSClientConfig:    services.TLS.Clone(),
				IdleConnTimeout:    2 * time.Second, // ClickHouse may close one after 3 s, and a POST is not sent again
				DisableCompression: true,            // ClickHouse would hold rows back until it has a buffer of them
			},
		},
	}, nil
}

// Query runs a user's SQL on the views of a workspace. A mistake in it is a *QueryError.
func (r *Reader) Query(ctx context.Context, name, query string) (Result, error) {
	if err := workspace.Validate(name); err != nil {
		return Result{}, err
	}
	if err := r.refuseSettings(ctx, query); err != nil {
		return Result{}, err
	}
	return r.send(ctx, url.Values{"database": {r.Views()}, "query_id": {name + ":" + rand.Text()}}, query)
}

var (
	quoted         = regexp.MustCompile("'(?:[^'\\\\]|\\\\.)*'|`(?:[^`\\\\]|\\\\.)*`")
	settingsClause = regexp.MustCompile(`\bSETTINGS\b`)
)

// refuseSettings is a second line of defence: ClickHouse lets even a read-only user's subquery change settings. None
// reaches into the views, but each release brings new ones. It goes by the query as ClickHouse's own parser prints it.
func (r *Reader) refuseSettings(ctx context.Context, query string) error {
	if !strings.Contains(strings.ToLower(query), "settings") {
		return nil
	}
	var printed string
	err := r.row(ctx, "SELECT formatQuery(unhex('"+hex.EncodeToString([]byte(query))+"'))", &printed)
	if mistake, is := errors.AsType[*QueryError](err); is {
		mistake.Reason, _, _ = strings.Cut(mistake.Reason, ": In scope SELECT formatQuery")
	}
	if err == nil && settingsClause.MatchString(quoted.ReplaceAllString(printed, " ")) {
		return &QueryError{Reason: "a query cannot have a SETTINGS clause"}
	}
	return err
}

// row reads the only row of a query of our own, in no workspace.
func (r *Reader) row(ctx context.Context, query string, values ...any) error {
	result, err := r.send(ctx, url.Values{}, query)
	if err != nil {
		return err
	}
	if len(result.Rows) != 1 || len(result.Columns) != len(values) {
		return fmt.Errorf("ClickHouse gave %d rows of %d columns for one", len(result.Rows), len(result.Columns))
	}
	for i, value := range values {
		err = errors.Join(err, json.Unmarshal(result.Rows[0][i], value))
	}
	return err
}

func (r *Reader) send(ctx context.Context, parameters url.Values, query string) (Result, error) {
	parameters.Set("default_format", format)
	address := r.address + "?" + parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(query))
	if err != nil {
		return Result{}, err
	}
	request.SetBasicAuth(r.Reader(), r.password)
	response, err := r.client.Do(request)
	if err != nil {
		return Result{}, fmt.Errorf("query ClickHouse: %w", err)
	}
	defer response.Body.Close() // which ends a query that has more rows than were read
	if response.StatusCode != http.StatusOK {
		return Result{}, failureIn(response.Body, errors.New(response.Status))
	}
	if given := response.Header.Get("X-ClickHouse-Format"); given != format {
		return Result{}, &QueryError{Reason: "give a query that selects rows, with no FORMAT clause"}
	}
	return readResult(response.Body)
}
