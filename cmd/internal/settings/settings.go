// Package settings reads a host's settings: from flags, then QM_* variables, then qmd.yaml.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/qualimaster/qualimaster/engine/shape"
	"github.com/qualimaster/qualimaster/engine/spec"
)

const fileName = "qmd.yaml"

// Settings are how one host runs a project. The model says what it runs.
type Settings struct {
	Listen         string
	TLSCert        string
	TLSKey         string
	Scripts        string // empty for the project's own folder
	Stay           bool
	Checkpoints    time.Duration // between two; 0 for none
	SinkPatience   time.Duration
	Progress       time.Duration
	PluginDeadline time.Duration
	LogLevel       slog.Level
	// The NATS servers, if any, of the stores and for results, and how to use them.
	StoreURL, ResultsURL            string
	NATSAccount, NATSCA, NATSPrefix string
	Cluster
}

var declared = append(spec.Params{
	{Name: "listen", Type: spec.StringParam, Default: "127.0.0.1:0", Doc: "`address` of the API, on loopback unless it has TLS; port 0 picks a free one"},
	{Name: "tls_cert", Type: spec.PathParam, Doc: "PEM `file` of the API's certificate chain"},
	{Name: "tls_key", Type: spec.PathParam, Doc: "PEM `file` of that certificate's key"},
	{Name: "scripts", Type: spec.PathParam, Doc: "`folder` of scripts, or one script, to use instead of DIR/scripts"},
	{Name: "stay", Type: spec.BoolParam, Default: "false", Doc: "keep running after every source has ended"},
	{Name: "checkpoint_interval", Type: spec.DurationParam, Default: "5s", Min: "0s", Doc: "least `time` between two checkpoints; 0s takes none"},
	{Name: "sink_patience", Type: spec.DurationParam, Default: "1m", Min: "0s", Doc: "`time` for which a sink may keep failing before its pipeline does"},
	{Name: "progress", Type: spec.DurationParam, Default: "0s", Min: "0s", Doc: "print each pipeline's load and latency at this `interval`"},
	{Name: "plugin_deadline", Type: spec.DurationParam, Default: "1m", Min: "100ms", Doc: "`time` without a sign of progress after which a plugin counts as hung"},
	{Name: "store_url", Type: spec.StringParam, Doc: "`URL` of a NATS server with JetStream for the stores, instead of the embedded one"},
	{Name: "results_url", Type: spec.StringParam, Doc: "`URL` of a NATS server on which to publish results and replays"},
	{Name: "nats_account", Type: spec.StringParam, Doc: "`account` with which to sign in to those servers"},
	{Name: "nats_ca", Type: spec.PathParam, Doc: "PEM `file` of the authorities that vouch for them"},
	{Name: "nats_prefix", Type: spec.StringParam, Default: "qm", Doc: "`word` that begins the names of the project's streams and subjects"},
	{Name: "log_level", Type: spec.StringParam, Default: "info", OneOf: []string{"debug", "info", "warn", "error"}, Doc: "least `level` to log: debug, info, warn or error"},
}, declaredForCluster...)

var oneWord = regexp.MustCompile(`^[\w-]+$`)

func flagName(setting string) string { return strings.ReplaceAll(setting, "_", "-") }
func envName(setting string) string  { return "QM_" + strings.ToUpper(setting) }

// AddFlags adds one flag for each setting.
func AddFlags(flags *pflag.FlagSet) {
	for _, p := range declared {
		if p.Type == spec.BoolParam {
			flags.Bool(flagName(p.Name), false, p.Doc)
		} else {
			flags.String(flagName(p.Name), p.Default, p.Doc)
		}
	}
}

// Shape returns what qmd.yaml may hold. A list stands for its items with commas between them.
func Shape() shape.Shape {
	var keys shape.Keys
	for _, p := range declared {
		value := shape.Of(p)
		if p.Type == spec.StringParam {
			value = shape.OneOrMany(value)
		}
		keys = append(keys, shape.Key(p.Name, value, strings.ReplaceAll(p.Doc, "`", "")))
	}
	return keys.Mapping()
}

// Load reads the settings for the project in dir. It takes each as text and parses that
// itself, as viper would read a duration without a unit as nanoseconds.
func Load(dir string, flags *pflag.FlagSet) (Settings, error) {
	v, file := viper.New(), filepath.Join(dir, fileName)
	v.SetConfigFile(file)
	if err := v.ReadInConfig(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Settings{}, fmt.Errorf("%s: %w", file, err)
	}
	for _, key := range v.AllKeys() {
		if _, err := declared.Find(key); err != nil {
			return Settings{}, fmt.Errorf("%s: %w", file, err)
		}
	}

	values := spec.Values{}
	for _, p := range declared {
		flag := flags.Lookup(flagName(p.Name))
		if err := errors.Join(v.BindPFlag(p.Name, flag), v.BindEnv(p.Name, envName(p.Name))); err != nil {
			return Settings{}, err
		}
		text, origin := v.GetString(p.Name), file
		if _, isList := v.Get(p.Name).([]any); isList {
			text = strings.Join(v.GetStringSlice(p.Name), ",")
		}
		switch {
		case flag.Changed:
			origin = "--" + flag.Name
		case os.Getenv(envName(p.Name)) != "":
			origin = envName(p.Name)
		case p.Type == spec.PathParam && text != "" && !filepath.IsAbs(text):
			text = filepath.Join(dir, text)
		}
		if text == "" && p.Default == "" {
			continue
		}
		value, err := p.Parse(text)
		if err != nil {
			return Settings{}, fmt.Errorf("%s: %w", origin, err)
		}
		values[p.Name] = value
	}

	s := Settings{
		TLSCert: values["tls_cert"].Text, TLSKey: values["tls_key"].Text,
		Listen: values["listen"].Text, Scripts: values["scripts"].Text, Stay: values["stay"].Bool(),
		Progress: values["progress"].Duration(), PluginDeadline: values["plugin_deadline"].Duration(),
		Checkpoints: values["checkpoint_interval"].Duration(), SinkPatience: values["sink_patience"].Duration(),
		StoreURL: values["store_url"].Text, ResultsURL: values["results_url"].Text,
		NATSAccount: values["nats_account"].Text, NATSCA: values["nats_ca"].Text, NATSPrefix: values["nats_prefix"].Text,
	}
	for _, name := range []string{"store_url", "results_url", "nats_url"} {
		if strings.Contains(values[name].Text, "@") {
			return Settings{}, fmt.Errorf("%s holds credentials; keep them with qmctl account set, and name that account in nats_account", name)
		}
	}
	if len(s.NATSPrefix) > 32 || !oneWord.MatchString(s.NATSPrefix) {
		return Settings{}, fmt.Errorf("nats_prefix: %q is not one word; use up to 32 of a-z, A-Z, 0-9, _ and -", s.NATSPrefix)
	}
	var err error
	if s.Cluster, err = readCluster(values); err != nil {
		return Settings{}, err
	}
	if s.Clustered() && s.Scripts != "" {
		return Settings{}, errors.New("scripts cannot be set in a cluster, which runs those that are published; put them into the project's folder scripts")
	}
	s.StoreURL = cmp.Or(s.StoreURL, s.NATSURL)
	return s, s.LogLevel.UnmarshalText([]byte(values["log_level"].Text))
}
