//go:build heavy && linux

package deploy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

const (
	chart          = "../../deploy/helm/synapsee"
	trialValues    = "--values=" + chart + "/values-trial.yaml"
	externalValues = "--values=testdata/external.yaml"
)

func helmEnv(t *testing.T, kubeconfig string) []string {
	return []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
}

// helm starts a command, which will wait for its hooks, and gives a function that waits for it to succeed.
func (c *cluster) helm(args ...string) (wait func() string) {
	var output string
	done, env, args := make(chan error, 1), helmEnv(c.t, c.kubeconfig), append([]string{tool(c.t, "helm")}, args...)
	go func() {
		var err error
		if output, err = try(c.t, "", env, args...); err != nil && c.t.Context().Err() == nil {
			c.t.Errorf("%s: %v\n%s", args, err, output) // now, since the test may be waiting for a pod
		}
		done <- err
	}()
	return func() string {
		c.t.Helper()
		check(c.t, <-done)
		return output
	}
}

func TestChartChecksItsValues(t *testing.T) {
	helm, env := tool(t, "helm"), helmEnv(t, "")
	for _, values := range []string{trialValues, externalValues} {
		run(t, "", env, helm, "lint", "--strict", chart, values)
	}
	for cause, args := range map[string][]string{
		"values-trial.yaml":         {},
		"clickhouse.existingSecret": {trialValues, "--set=clickhouse.existingSecret=mine"},
		"replicaz":                  {trialValues, "--set=services.api.replicaz=2"},
		"/kafka/sasl":               {externalValues, "--set=kafka.sasl=gssapi"},
		"ScaledObjects of your own": {externalValues, "--set=kafka.sasl=oauthbearer,autoscaling.enabled=true"},
		"KEDA cannot reach":         {trialValues, "--set=autoscaling.enabled=true"},
	} {
		if output, err := try(t, "", env, append([]string{helm, "template", chart}, args...)...); err == nil || !strings.Contains(output, cause) {
			t.Errorf("%s should fail with %q:\n%.500s", args, cause, output)
		}
	}
}

func TestChart(t *testing.T) {
	t.Parallel()
	k := kubelet{cluster: startCluster(t), host: newHost(t)}
	k.define("monitoring.coreos.com", "v1", "ServiceMonitor")
	k.define("monitoring.coreos.com", "v1", "PrometheusRule")
	k.define("keda.sh", "v1alpha1", "ScaledObject")
	k.define("keda.sh", "v1alpha1", "TriggerAuthentication")
	generated := func(key string) string { return k.secret("trial-synapsee-generated", key) }
	secrets := func() string {
		return generated("admin-key") + generated("kafka-password") + generated("clickhouse-url") + generated("falkordb-url")
	}

	installed := k.helm("install", "trial", chart, trialValues, "--timeout=15m")
	k.start("trial", engines...)
	k.start("trial", services...)
	k.finish(k.await("trial", "migrate"))
	installed()
	first := secrets()
	k.host.checkPipeline(generated("admin-key"))

	tested := k.helm("test", "trial")
	k.finish(k.await("trial", "test"))
	tested()

	upgraded := k.helm("upgrade", "trial", chart, trialValues, "--set=settings.log-level=debug")
	k.finish(k.await("trial", "migrate"))
	upgraded()
	if secrets() != first {
		t.Error("the upgrade changed a key or a password")
	}

	k.create(core+"/secrets", `{"metadata": {"name": "mine"}, "stringData": {"username": "synapsee", "password": %q,
		"admin-key": %q, "clickhouse-url": %q, "falkordb-url": %q}}`,
		generated("kafka-password"), generated("admin-key"), generated("clickhouse-url"), generated("falkordb-url"))
	k.checkExternal()

	k.helm("uninstall", "trial")()
	stack.Eventually(t, patience, func() error {
		if left := k.count(core+"/pods") + k.count(core+"/services") + k.count(apps+"/deployments"); left > 0 {
			return fmt.Errorf("%d objects are left", left)
		}
		return nil
	})
	k.helm("install", "trial", chart, trialValues, "--no-hooks")()
	if secrets() != first {
		t.Error("a new install cannot open the volumes of the last")
	}
}

// checkExternal installs a release on engines that it does not own, under the longest name that Helm allows.
func (k kubelet) checkExternal() {
	t, release := k.t, strings.Repeat("x", 53)
	installed := k.helm("install", release, chart, externalValues)
	migration := k.await(release, "migrate")
	if k.count(apps+"/deployments?labelSelector=app.kubernetes.io/instance="+release) > 0 {
		t.Error("services start before the migration")
	}
	k.finish(migration)
	installed()
	for _, service := range services {
		p := k.await(release, service)
		env := k.resolve(p, p.Spec.Containers[0]).Env
		if env["SYNAPSEE_MAX_BACKLOG"] != "1000000" || env["SYNAPSEE_MASK_PATTERN"] != "pin-[0-9]+$|$(SYNAPSEE_KAFKA_PASSWORD)" {
			t.Errorf("the settings of %s changed on their way: %q", service, env)
		}
		if service == "parser" && env["SYNAPSEE_ADMIN_KEY"]+env["SYNAPSEE_CLICKHOUSE_URL"]+env["SYNAPSEE_FALKORDB_URL"] != "" {
			t.Error("the parser has secrets that it does not need")
		}
	}
	k.host.checkMetricsExist(k.helm("get", "manifest", release)())
	k.helm("upgrade", release, chart, externalValues, "--no-hooks", "--set=kafka.caSecret=ca,kafka.certSecret=client,clickhouse.caSecret=ca,falkordb.caSecret=ca")()
	k.helm("uninstall", release)()
}
