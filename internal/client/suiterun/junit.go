package suiterun

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *struct{}     `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (r *Report) writeJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.Selection.Suite, Tests: len(r.Cases)}
	for _, c := range r.Cases {
		result := onBuild(c)
		test := junitCase{Name: c.ID + " " + c.Title, Class: suite.Name, Output: r.outputs[c.ID]}
		for _, a := range result.Attempts {
			test.Seconds += float64(int(a.DurationMS)) / 1000
		}
		switch {
		case result.Fails():
			suite.Failures++
			test.Failure = &junitFailure{
				Type: string(result.Status), Message: result.Reasons()[0],
				Text: result.String() + "\n" + strings.Join(result.Reasons(), "\n"),
			}
		case result.Status == apitypes.CaseNotRun:
			suite.Skipped++
			test.Skipped = &struct{}{}
		}
		suite.Seconds += test.Seconds
		suite.Cases = append(suite.Cases, test)
	}
	encoded, err := xml.MarshalIndent(suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+"<testsuites>\n"+string(encoded)+"\n</testsuites>\n")
	return err
}
