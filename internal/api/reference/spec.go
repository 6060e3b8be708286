package reference

import (
	"embed"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

//go:embed spec/*.yaml
var sources embed.FS

// buildSpec merges the files, in the order of their names, into one JSON document.
func buildSpec() ([]byte, error) {
	files, err := sources.ReadDir("spec")
	if err != nil {
		return nil, err
	}
	var whole object
	for _, file := range files {
		part, err := readSource("spec/" + file.Name())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		whole = merge(whole, part)
	}
	return json.Marshal(whole, jsontext.WithIndent("  "))
}

func readSource(name string) (object, error) {
	text, err := sources.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	return objectOf(root.Content[0])
}

// merge joins objects of the same name. Any other name that both have is kept twice, which the
// JSON encoder refuses.
func merge(into, from object) object {
	into = slices.Clone(into)
	for _, m := range from {
		if i := into.index(m.Name); i >= 0 {
			old, wasObject := into[i].Value.(object)
			if more, isObject := m.Value.(object); wasObject && isObject {
				into[i].Value = merge(old, more)
				continue
			}
		}
		into = append(into, m)
	}
	return into
}

func objectOf(mapping *yaml.Node) (o object, err error) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		value, err := valueOf(pair[1])
		if err != nil {
			return nil, err
		}
		if included, ok := value.(object); ok && pair[0].Value == "<<" {
			o = append(o, included...)
		} else {
			o = append(o, member[any]{pair[0].Value, value})
		}
	}
	return o, nil
}

// listOf splices a list within a list, which lets operations share parameters. YAML's << does
// that for mappings alone.
func listOf(sequence *yaml.Node) (list []any, err error) {
	for _, node := range sequence.Content {
		value, err := valueOf(node)
		if err != nil {
			return nil, err
		}
		if included, ok := value.([]any); ok {
			list = append(list, included...)
		} else {
			list = append(list, value)
		}
	}
	return list, nil
}

func valueOf(node *yaml.Node) (value any, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return valueOf(node.Alias)
	case yaml.MappingNode:
		return objectOf(node)
	case yaml.SequenceNode:
		return listOf(node)
	default:
		err = node.Decode(&value)
		return value, err
	}
}
