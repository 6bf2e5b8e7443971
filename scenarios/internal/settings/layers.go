package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/viper"
)

// Layered lays each tree over those before it. Tables are merged, and all else is replaced. It uses the trees up.
func Layered(trees ...Tree) (Tree, error) {
	v := viper.New()
	for _, tree := range trees {
		if err := v.MergeConfigMap(tree.root); err != nil {
			return Tree{}, err
		}
	}
	return Tree{v.AllSettings()}, nil
}

// Variable is a key that the environment sets.
type Variable struct {
	Name, Key, Text string
}

// Environment finds the keys that variables such as PREFIX_JOB_SIZE set, in the order of the keys.
// It refuses a variable that looks like one of those, but is not.
func Environment(prefix string, keys []string) (variables []Variable, err error) {
	underscored := strings.NewReplacer(".", "_")
	v := viper.NewWithOptions(viper.EnvKeyReplacer(underscored))
	v.SetEnvPrefix(prefix)
	v.AutomaticEnv()
	var known []string
	for _, key := range keys {
		name := strings.ToUpper(underscored.Replace(key))
		known = append(known, name)
		if v.IsSet(key) {
			variables = append(variables, Variable{prefix + "_" + name, key, v.GetString(key)})
		}
	}
	for _, entry := range os.Environ() {
		variable, _, _ := strings.Cut(entry, "=")
		name, isOurs := strings.CutPrefix(variable, prefix+"_")
		if !isOurs || slices.Contains(known, name) {
			continue
		}
		if near := nearest(Normal(name), known); near != "" {
			return nil, fmt.Errorf("the variable %s names no key; did you mean %s_%s?", variable, prefix, near)
		}
		if section, _, _ := strings.Cut(name, "_"); slices.Contains(known, section) {
			return nil, fmt.Errorf("the variable %s names no key under %s", variable, Normal(section))
		}
	}
	return variables, nil
}
