package algorithms

import (
	"strings"
	"testing"
)

func TestRecipesOfFormat1(t *testing.T) {
	for stored, want := range map[string]string{
		`{"algorithm":"pagerank","damping":0.85,"iterations":20,"tolerance":0.000001,"engine":"auto"}`: "--damping=0.85 --iterations=20",
		`{"algorithm":"pagerank","damping":0.5,"tolerance":1e-9,"weighted":true,"sources":["7"]}`:      "--damping=0.5 --tolerance=1e-09 --weighted --source=7",
		`{"algorithm":"sssp","sources":["a b","true"],"reverse":true}`:                                 `--reverse --source="a b" --source=true`,
		`{"algorithm":"wcc","min_weight":0}`:                                                           "--min-weight=0",
		`{"algorithm":"cdlp","iterations":10}`:                                                         "--iterations=10",
	} {
		recipe, ok := ParseRecipe([]byte(stored))
		if !ok {
			t.Fatalf("%s is not a recipe", stored)
		}
		call, err := recipe.CallWith(nil)
		if err != nil || strings.Join(call.Recipe.Flags, " ") != want {
			t.Errorf("%s gave %v, and the flags %q", stored, err, recipe.Flags)
		}
	}
}
