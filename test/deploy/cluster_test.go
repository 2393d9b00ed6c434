//go:build heavy && linux

package deploy

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/certs"
	"github.com/synapsee/synapsee/test/stack"
)

const (
	namespace = "agents"
	core      = "/api/v1/namespaces/" + namespace
	apps      = "/apis/apps/v1/namespaces/" + namespace
)

// cluster is a Kubernetes control plane with no node. Its one namespace enforces the restricted pod standard.
type cluster struct {
	t                      *testing.T
	url, token, kubeconfig string
	client                 *http.Client
}

func startCluster(t *testing.T) *cluster {
	dir, ca, trusted := t.TempDir(), certs.New(t), x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(read(t, ca.CA)))
	etcd, peer, api := stack.FreeAddress(t), "http://"+stack.FreeAddress(t), stack.FreeAddress(t)
	c := &cluster{t: t, url: "https://" + api, token: rand.Text()}
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	c.kubeconfig = write(t, dir, "kubeconfig", fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": %q}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": %q}}]}`, c.url, ca.CA, c.token, namespace))

	serve(t, dir, accepts(etcd), tool(t, "etcd"), "etcd", "--listen-client-urls=http://"+etcd, "--advertise-client-urls=http://"+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	ip, port, _ := net.SplitHostPort(api)
	ready := func(ctx context.Context) error { return c.call(ctx, http.MethodGet, "/readyz", "", nil) }
	serve(t, dir, ready, tool(t, "kube-apiserver"), "kube-apiserver", "--etcd-servers=http://"+etcd,
		"--bind-address="+ip, "--advertise-address="+ip, "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--tls-cert-file="+ca.KeyAndCert, "--tls-private-key-file="+ca.KeyAndCert,
		"--token-auth-file="+write(t, dir, "tokens", c.token+",test,test,system:masters\n"), "--authorization-mode=RBAC",
		"--service-account-issuer=test", "--service-account-key-file="+ca.KeyAndCert, "--service-account-signing-key-file="+ca.KeyAndCert,
		"--service-cluster-ip-range=10.0.0.0/24", "--shutdown-send-retry-after", "--watch-cache=false") // the cache needs a newer etcd
	c.create("/api/v1/namespaces", `{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, namespace)
	hasAccount := func(ctx context.Context) error {
		return c.call(ctx, http.MethodGet, core+"/serviceaccounts/default", "", nil)
	}
	serve(t, dir, hasAccount, tool(t, "kube-controller-manager"), "kube-controller-manager", "--kubeconfig="+c.kubeconfig,
		"--secure-port=0", "--leader-elect=false", "--controllers=serviceaccount,deployment,replicaset,statefulset,job,garbagecollector")

	err := c.call(t.Context(), http.MethodPost, core+"/pods", `{"metadata": {"name": "lax"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}`, nil)
	if err == nil || !strings.Contains(err.Error(), "restricted") {
		t.Fatalf("the pod standard is not enforced: %v", err)
	}
	return c
}

func (c *cluster) call(ctx context.Context, method, path, body string, out any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewBufferString(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(answer, out)
}

func (c *cluster) get(path string, out any) {
	c.t.Helper()
	check(c.t, c.call(c.t.Context(), http.MethodGet, path, "", out))
}

func (c *cluster) create(path, format string, args ...any) {
	c.t.Helper()
	check(c.t, c.call(c.t.Context(), http.MethodPost, path, fmt.Sprintf(format, args...), nil))
}

func (c *cluster) count(path string) int {
	c.t.Helper()
	var list struct{ Items []struct{} }
	c.get(path, &list)
	return len(list.Items)
}

func (c *cluster) secret(name, key string) string {
	c.t.Helper()
	var secret struct{ Data map[string][]byte }
	if c.get(core+"/secrets/"+name, &secret); len(secret.Data[key]) == 0 {
		c.t.Fatalf("the Secret %s has no %s", name, key)
	}
	return string(secret.Data[key])
}

// define adds an operator's kind, without its schema.
func (c *cluster) define(group, version, kind string) {
	plural := strings.ToLower(kind) + "s"
	c.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{"metadata": {"name": "%s.%s"}, "spec": {
		"group": %[2]q, "scope": "Namespaced", "names": {"plural": %[1]q, "kind": %[3]q},
		"versions": [{"name": %[4]q, "served": true, "storage": true,
			"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`, plural, group, kind, version)
}
