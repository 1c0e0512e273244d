package patch_test

import (
	"fmt"
	"testing"

	"github.com/ownproof/ownproof/checks"
	"github.com/ownproof/ownproof/checks/checkstest"
	"github.com/ownproof/ownproof/checks/patch"
)

func TestBlast(t *testing.T) {
	for _, c := range []struct {
		path, edit string
		others     tree
		want       string // symbols, importers, tests
	}{
		{"pay/a.go", "package pay\nfunc Sum() int {\n\treturn «1|2»\n}\nfunc Other() {}\n", tree{
			"go.mod": "module x.test/m\n", "pay/a_test.go": "package pay\n", "web/a_test.go": "package web\n", "else/a_test.go": "package e\n",
			"web/a.go": "package web\nimport (\n\t\"x.test/m/pay\"\n)\nvar a = pay.Sum()\n", "web/b.go": "package web\nimport \"x.test/m/pay\"\nvar b = pay.Other\n",
		}, "[Sum] [web/a.go] [pay/a_test.go web/a_test.go]"},
		{"src/shop/pay.py", "class A:\n    def total(self):\n        return «1|2»\n«def old():\n    pass\n|»", tree{
			"src/shop/__init__.py": "", "src/shop/web.py": "from .pay import A\n", "src/shop/cli.py": "from . import pay\n", "src/shop/no.py": "# import pay\n",
			"tests/test_web.py": "import shop.web\n", "tests/test_no.py": "from shop import no\n",
		}, "[total old] [src/shop/cli.py src/shop/web.py] [tests/test_web.py]"},
		{"src/pay/index.ts", "export const sum = () => {\n  return «1|2»\n}\n", tree{
			"src/a.ts": "import { sum } from './pay'\n", "src/b.js": "const p = require('./pay/index.js')\n", "src/c.vue": "<script>import p from '@/pay'</script>",
			"test/a.test.ts": "await import('../src/a')\n", "src/d.ts": "import p from 'pay'\n",
		}, "[sum] [src/a.ts src/b.js src/c.vue] [test/a.test.ts]"},
		{"src/pay.rs", "pub fn sum() -> u8 {\n    «1|2»\n}\n", tree{
			"Cargo.toml": "[package]\nname = \"my-shop\"\n", "src/web.rs": "use crate::{pay, other};\n", "src/other.rs": "use std::io;\n", "tests/a.rs": "use my_shop::pay::sum;\n",
		}, "[sum] [src/web.rs] [tests/a.rs]"},
		{"src/main/java/a/Pay.java", "package a;\nclass Pay {\n  int sum() {\n    return «1|2»;\n  }\n}\n", tree{
			"src/main/java/b/Web.java": "package b;\nimport a.Pay;\n", "src/main/java/a/Other.java": "package a;\nclass Other {}\n",
			"src/test/java/a/PayTest.java": "package a;\nclass PayTest { Pay p; }\n",
		}, "[sum] [src/main/java/b/Web.java] [src/test/java/a/PayTest.java]"},
		{"a.py", "x = 1«|  # note»\n", tree{"b.py": "import a\n"}, "[] [] []"},
	} {
		before, after := versions(c.edit)
		blast, err := patch.Blast(checkstest.Change(c.others.With(tree{c.path: before}), c.others.With(tree{c.path: after})), patch.DefaultSettings())
		if err != nil {
			t.Fatal(err)
		}
		names := []string{}
		for _, s := range blast.Symbols {
			names = append(names, s.Name)
		}
		if got := fmt.Sprint(names, blast.Importers, blast.Tests); got != c.want || blast.Strength != checks.Inferred {
			t.Errorf("%s: got %s, want %s", c.path, got, c.want)
		}
	}
}
