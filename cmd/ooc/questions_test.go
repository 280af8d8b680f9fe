package main

import (
	"strings"
	"testing"
)

func TestQuestions(t *testing.T) {
	s := newShell(t)
	s.write("pay.csv", "from,to,amount\n1,2,5\n1,2,6\n2,3,1\n1,4,2\n4,3,2\n8,9,1\n")
	s.write("names.csv", "id,name\n1,Ann\n3,Cy\n")
	s.write("trips.csv", "from,to\n1,3\n3,1\n")
	s.write("shops.txt", "4\n77\n")
	s.ooc("ingest g pay.csv --weight-column amount --vertices names.csv --label-column name")
	s.ooc("run wcc g --name a=b")
	for _, c := range [][2]string{
		{"path g 1 3", "id,distance,weight,label\n1,0,,Ann\n2,1,11,\n3,2,1,Cy\n"},
		{"path g 1 4 --weighted --json", `{"rows":[{"id":1,"distance":0,"weight":null,"label":"Ann"},{"id":4,"distance":2,"weight":2,"label":""}],"count":2,"found":true,"distance":2}` + "\n"},
		{"path g 3 1 --json", `{"rows":[],"count":0,"found":false}` + "\n"},
		{"path g --pairs trips.csv --weighted --at 1", "from,to,distance\n1,3,4\n3,1,\n"},
		{"neighbors g 3 8 --hops 2 --direction both", "1\n2\n4\n9\n"},
		{"neighbors g 1 --hops 2 --output -", "id,hops,weight,label\n2,1,11,\n3,2,,Cy\n4,1,2,\n"},
		{"similar g 1 -o like.csv", "Wrote 1 row to like.csv.\n"},
		{"edges g --only a=b=8 --with wcc", "source,target,weight,source_a=b_component,target_a=b_component\n8,9,1,8,8\n"},
		{"edges g --except-file shops.txt --skip-missing --repeats least --min-weight 2", "source,target,weight\n1,2,5\n"},
	} {
		if got := s.ooc(c[0]); got != c[1] {
			t.Errorf("ooc %s printed\n%s\nwant\n%s", c[0], got, c[1])
		}
	}
	if got := s.read("like.csv"); got != "id,similarity,label\n3,1,Cy\n" {
		t.Errorf("similar wrote %q", got)
	}
	if got := s.json("derive rings g --contract wcc"); got.Vertices != 2 || s.ooc("edges rings") != "source,target,weight\n1,1,16\n8,8,1\n" {
		t.Errorf("derive made %+v", got)
	}
	if _, note := s.call(0, "edges g --only wcc=9"); !strings.Contains(note, "ooc get") {
		t.Errorf("naming a group by another member gave the note %q", note)
	}
	s.ooc("run forest g")
	for line, naming := range map[string]string{
		"path g 1":                        "--pairs",
		"edges g --only rings=1":          "rings",
		"edges g --only cores":            "RUN=VALUE",
		"edges g --hops 2":                "--around",
		"edges g -o g.gexf":               ".graphml",
		"edges g --except-file shops.txt": `"77": --skip-missing`,
		"edges g --only wcc!=1":           "no !=",
		"edges g --id-column name":        "--only-file",
		"edges g --with forest":           "are edges",
		"edges g --only forest=1":         "are edges",
		"derive new g --contract forest":  "are edges",
		"derive g new":                    "comes first",
		"derive g g --replace":            "itself",
	} {
		if out, message := s.call(2, line); out != "" || !strings.Contains(message, naming) {
			t.Errorf("ooc %s printed %q and %q, want only a message with %q", line, out, message, naming)
		}
	}
}

func TestADerivedStoreReadsUpdatesAsItsParentDoes(t *testing.T) {
	s := newShell(t)
	s.write("monday.csv", "day,shop,buyer,paid\n1,7,1,5\n1,7,2,1\n")
	s.write("tuesday.csv", "day,shop,buyer,paid\n2,8,1,6\n2,8,2,1\n")
	s.ooc("ingest g monday.csv --source-column buyer --target-column shop --weight-column paid --where paid>2 --bipartite --directed")
	for name, flags := range map[string]string{"copy": "", "both": " --undirected"} {
		s.ooc("derive " + name + " g" + flags)
		s.ooc("update " + name + " --add tuesday.csv")
		if got := s.ooc("edges " + name); got != "source,target,weight\nsource:1,target:7,5\nsource:1,target:8,6\n" {
			t.Errorf("%s has the edges\n%s", name, got)
		}
	}
}

func TestARunOfAnEarlierVersionSaysSo(t *testing.T) {
	s := newShell(t)
	s.write("monday.txt", "1 2\n")
	s.write("tuesday.txt", "0 1\n")
	s.ooc("ingest g monday.txt")
	s.ooc("run wcc g")
	s.ooc("update g --add tuesday.txt")
	for line, warns := range map[string]bool{"export g wcc": true, "get g wcc 2": true, "get g wcc 2 --at 1": false} {
		if _, message := s.call(0, line); strings.Contains(message, "version 1") != warns {
			t.Errorf("ooc %s said %q", line, message)
		}
	}
	if _, message := s.call(2, "edges g --with wcc"); !strings.Contains(message, "--at") {
		t.Errorf("edges said %q", message)
	}
}
