// Package apachekafka runs one node of Apache Kafka on loopback, in KRaft mode. It needs Java 17, and Maven the first time.
//
// Limits and retention are the broker's defaults. A node that is killed is started again, and none outlives the test binary.
package apachekafka

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/supervise"
	"github.com/synapsee/synapsee/test/certs"
	"github.com/synapsee/synapsee/test/stack"
)

// Options describe a node. The zero value is one without TLS or SASL.
type Options struct {
	// TLS, if set, is the certificate that clients are shown.
	TLS *certs.Files
	// ClientCA, if set, is the PEM file of the authority from which clients must have a certificate.
	ClientCA string
	// ACLs makes the node refuse all that no ACL allows, but on Broker.Direct.
	ACLs bool
	// User and Password, if set, are demanded of clients, by PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
	// OAUTHBEARER then takes an unsigned JWT, whose subject is the user.
	User, Password string
	// Advertise is the host and port that clients are told to use, such as a proxy's. Default: Broker.Addr.
	Advertise string
	// Properties are further lines of server.properties.
	Properties []string
}

// Broker is a running node.
type Broker struct {
	// Addr is the host and port of the listener that Options describe.
	Addr string
	// Direct reaches the node on a second listener, without TLS, SASL or a proxy.
	Direct kafka.Config

	pid atomic.Int64
}

// PID is the id of the node's process. It changes once a node that died answers again.
func (b *Broker) PID() int { return int(b.pid.Load()) }

// javaOptions favour a quick start and little memory over throughput.
var javaOptions = []string{
	"-Xms64m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
}

// Start returns a node that answers, and stops it when the test ends.
func Start(t testing.TB, options Options) *Broker {
	t.Helper()
	b := &Broker{Addr: stack.FreeAddress(t), Direct: kafka.Config{Brokers: []string{stack.FreeAddress(t)}}}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	process, err := b.start(ctx, t.TempDir(), stack.FreeAddress(t), options)
	if err != nil {
		t.Fatalf("Apache Kafka: %v", err)
	}
	t.Cleanup(func() { _ = process.Stop() }) // it is killed if it does not stop
	return b
}

func (b *Broker) start(ctx context.Context, dir, controller string, options Options) (*supervise.Process, error) {
	jars, err := ClassPath(ctx)
	if err != nil {
		return nil, err
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return nil, err
	}
	settings := filepath.Join(dir, "server.properties")
	if err := os.WriteFile(settings, []byte(b.properties(dir, controller, options)), 0o600); err != nil {
		return nil, err
	}
	launch := slices.Concat(javaOptions, []string{"-Djava.io.tmpdir=" + dir, "-cp", jars})
	if options.TLS == nil { // only the second compiler makes ciphers fast
		launch = append(launch, "-XX:TieredStopAtLevel=1")
	}
	format := slices.Concat(launch, []string{"kafka.tools.StorageTool", "format", "--config", settings, "--cluster-id", "synapsee-test-cluster0"})
	if options.User != "" {
		for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
			format = append(format, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, options.User, options.Password))
		}
	}
	if output, err := exec.CommandContext(ctx, java, format...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format the log folder: %w\n%s", err, output)
	}
	return supervise.Start(ctx, supervise.Spec{
		Name: "Apache Kafka", Path: java, Args: slices.Concat([]string{java}, launch, []string{"kafka.Kafka", settings}),
		Dir: dir, LogFile: filepath.Join(dir, "server.log"), Log: slog.New(slog.DiscardHandler),
		Ready: b.ready, OnReady: func(pid int) { b.pid.Store(int64(pid)) },
	})
}

func (b *Broker) ready(ctx context.Context) error {
	client, err := b.Direct.NewClient()
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = kadm.NewClient(client).ListBrokers(ctx)
	return err
}

func (b *Broker) properties(dir, controller string, options Options) string {
	direct, protocol := b.Direct.Brokers[0], "PLAINTEXT"
	lines := []string{
		"process.roles=broker,controller", "node.id=1", "controller.quorum.voters=1@" + controller,
		"controller.listener.names=CONTROLLER", "inter.broker.listener.name=DIRECT", "log.dirs=" + filepath.Join(dir, "data"),
		fmt.Sprintf("listeners=CLIENT://%s,DIRECT://%s,CONTROLLER://%s", b.Addr, direct, controller),
		fmt.Sprintf("advertised.listeners=CLIENT://%s,DIRECT://%s", cmp.Or(options.Advertise, b.Addr), direct),
		"offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1", "log.cleaner.dedupe.buffer.size=2097152",
		"num.network.threads=2", "num.io.threads=2", "background.threads=2",
		// Nothing is gained here by waiting for further members, or for a killed node's lease to end.
		"group.initial.rebalance.delay.ms=0", "broker.heartbeat.interval.ms=500", "broker.session.timeout.ms=3000",
	}
	if options.TLS != nil {
		protocol = "SSL"
		lines = append(lines, "ssl.keystore.type=PEM", "ssl.keystore.location="+options.TLS.KeyAndCert)
	}
	if options.ClientCA != "" {
		lines = append(lines, "listener.name.client.ssl.client.auth=required",
			"ssl.truststore.type=PEM", "ssl.truststore.location="+options.ClientCA)
	}
	if options.ACLs {
		lines = append(lines, "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"super.users=User:ANONYMOUS")
	}
	if options.User != "" {
		protocol = "SASL_" + protocol
		const login = "listener.name.client.%s.sasl.jaas.config=org.apache.kafka.common.security.%s required %s;"
		lines = append(lines,
			"listener.name.client.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
			fmt.Sprintf(login, "oauthbearer", "oauthbearer.OAuthBearerLoginModule",
				`unsecuredLoginStringClaim_sub="broker"`),
			fmt.Sprintf(login, "plain", "plain.PlainLoginModule", fmt.Sprintf("user_%s=%q", options.User, options.Password)),
			fmt.Sprintf(login, "scram-sha-256", "scram.ScramLoginModule", ""),
			fmt.Sprintf(login, "scram-sha-512", "scram.ScramLoginModule", ""))
	}
	lines = append(lines, "listener.security.protocol.map=CONTROLLER:PLAINTEXT,DIRECT:PLAINTEXT,CLIENT:"+protocol)
	return strings.Join(append(lines, options.Properties...), "\n") + "\n"
}
