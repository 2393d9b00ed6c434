package auth

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// maxGraphGroups is how many groups Microsoft Graph checks in one request.
const maxGraphGroups = 20

// Graph refuses a whole request if one of its ids is not of this form.
var objectID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// tooManyGroups is the way out that needs nothing of Graph.
const tooManyGroups = "you are in more groups than an ID token holds. Have the provider send only the groups that are " +
	"assigned to this application"

// hasOverage reports whether a token says that its groups were left out, as Entra's does past 200.
func (p *provider) hasOverage(claims map[string]any) bool {
	elsewhere, _ := claims["_claim_names"].(map[string]any)
	return claims[p.cfg.GroupsClaim] == nil &&
		(elsewhere[p.cfg.GroupsClaim] != nil || p.cfg.GroupsClaim == "groups" && claims["hasgroups"] == true)
}

// graphURL gives Microsoft Graph's address in the issuer's cloud, or "" if the issuer is not Entra. The address in the
// token itself is not used: it may be that of the retired Azure AD Graph.
func (p *provider) graphURL(found *oidc.Provider) string {
	var metadata struct {
		Host string `json:"msgraph_host"`
	}
	if found.Claims(&metadata) != nil || metadata.Host == "" {
		return ""
	}
	graph := url.URL{Scheme: "https", Host: metadata.Host, Path: "/v1.0/me/checkMemberGroups"}
	return graph.String()
}

// entraGroups asks Graph which of the groups that the rules name have the user, directly or not.
func (p *provider) entraGroups(ctx context.Context, graph string, tokens *oauth2.Token) ([]any, error) {
	var ids []string
	for _, rule := range p.cfg.Groups {
		if objectID.MatchString(rule.Group) && !slices.Contains(ids, rule.Group) {
			ids = append(ids, rule.Group)
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("%w: %s, or give --oidc-group their object ids", ErrProvider, tooManyGroups)
	}
	var groups []any
	for some := range slices.Chunk(ids, maxGraphGroups) {
		member, err := p.askGraph(ctx, graph, tokens, some)
		if err != nil {
			return nil, fmt.Errorf("%w: %s, or grant it the delegated permission User.Read: Microsoft Graph %w",
				ErrProvider, tooManyGroups, err)
		}
		groups = append(groups, member...)
	}
	return groups, nil
}

func (p *provider) askGraph(ctx context.Context, graph string, tokens *oauth2.Token, ids []string) ([]any, error) {
	body, _ := json.Marshal(map[string][]string{"groupIds": ids}) // strings cannot fail
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, graph, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("has no valid address: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	tokens.SetAuthHeader(request)
	response, err := p.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot be reached: %w", err)
	}
	defer response.Body.Close()
	var answer struct{ Value []any }
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer)
	if err != nil || response.StatusCode != http.StatusOK { // the body may quote the access token
		return nil, fmt.Errorf("gave no groups: HTTP %d", response.StatusCode)
	}
	return answer.Value, nil
}
