package source

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pinpoint/internal/corpus"
)

// Remote reports whether a location is a URL, or git's user@host:path.
func Remote(location string) bool {
	user, _, scp := strings.Cut(location, ":")
	return strings.Contains(location, "://") || scp && strings.Contains(user, "@") && !strings.ContainsAny(user, `/\`)
}

// IsGit reports whether a location is that of a repository.
func IsGit(location string) bool {
	repo, _, _ := strings.Cut(location, "#")
	return Remote(location) && (strings.HasSuffix(repo, ".git") || !strings.HasPrefix(location, "http"))
}

// Locate returns the one spelling under which a source is stored: an absolute
// path, a site's URL, or a repository's URL with "#branch:folder" if need be.
func Locate(arg string) (string, error) {
	if strings.TrimSpace(arg) == "" {
		return "", errors.New("the source is empty; give a folder, a file or a URL")
	}
	if !Remote(arg) {
		return filepath.Abs(arg)
	}
	if !strings.Contains(arg, "://") {
		return pin(arg, "", ""), nil
	}
	u, err := parseURL(arg, "http", "https", "ssh", "git")
	if err != nil {
		return "", err
	}
	parts := strings.Split(strings.Trim(u.Path, "/"), "/")
	forge := slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}, u.Host)
	if repo := strings.TrimSuffix(u.Path, "/"); strings.HasSuffix(repo, ".git") || !strings.HasPrefix(u.Scheme, "http") {
		u.Path = repo
	} else if forge && len(parts) >= 2 {
		// The address of a repository's page, as copied from a browser.
		end := 2
		if u.Host == "gitlab.com" { // groups nest, and "-" ends the project's path
			end = slices.Index(append(slices.Clone(parts), "-"), "-")
		}
		view := strings.TrimPrefix(strings.Join(parts[end:], "/"), "-/")
		u.Path, u.RawQuery, u.Fragment = "/"+strings.Join(parts[:end], "/")+".git", "", ""
		if m := regexp.MustCompile(`^(?:tree|blob|src/branch|src/tag|src)/([^/]+)/?(.*)`).FindStringSubmatch(view); m != nil {
			return pin(u.String(), m[1], m[2]), nil
		} else if view == "wiki" || view == "wikis" {
			u.Path = strings.TrimSuffix(u.Path, "git") + "wiki.git"
		} else if view != "" {
			return "", errors.New("this page of a repository is not a folder in it; give the repository's own URL")
		}
	} else {
		u.Fragment, u.Path = "", "/"+strings.TrimPrefix(u.Path, "/")
		return u.String(), nil
	}
	fragment := u.Fragment
	u.Fragment = ""
	return pin(u.String()+"#"+fragment, "", ""), nil
}

// Pin returns the location of a branch and folder of a repository. Empty ones stay as they are.
func Pin(arg, branch, folder string) (string, error) {
	location, err := Locate(arg)
	if err == nil && !IsGit(location) {
		err = errors.New("--branch and --subfolder are for repositories; give a URL that ends in .git")
	}
	return pin(location, branch, folder), err
}

func pin(location, branch, folder string) string {
	repo, oldBranch, oldFolder := unpin(location)
	if branch == "" {
		branch = oldBranch
	}
	if folder == "" {
		folder = oldFolder
	}
	return strings.TrimRight(repo+"#"+branch+":"+path.Clean("/" + folder)[1:], "#:")
}

func unpin(location string) (repo, branch, folder string) {
	repo, rest, _ := strings.Cut(location, "#")
	branch, folder, _ = strings.Cut(rest, ":")
	return repo, branch, folder
}

// parseURL never repeats the URL in an error, since it may hold a secret.
func parseURL(s string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || !slices.Contains(schemes, u.Scheme) {
		return nil, errors.New("the URL is not valid; write it as https://host/path")
	}
	_, secret := u.User.Password()
	secret = secret || u.User != nil && u.Scheme != "ssh"
	for key := range u.Query() {
		secret = secret || regexp.MustCompile(`(?i)token|secret|password|signature|api.?key|^sig$`).MatchString(key)
	}
	if secret {
		return nil, errors.New("the URL holds credentials, which would be stored; put the token in an environment variable and name that with --token-env")
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

// Same reports whether two locations are one source.
func Same(a, b string) bool {
	if Remote(a) || Remote(b) {
		return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
	}
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return a == b || os.SameFile(x, y)
}

// Names returns words to name a source by, the best first.
func Names(location string) []string {
	if IsGit(location) {
		repo, branch, folder := unpin(location)
		name := strings.TrimSuffix(repo[strings.LastIndexAny(repo, "/:")+1:], ".git")
		return []string{name, name + "-" + branch + "-" + folder}
	}
	if u, err := url.Parse(location); err == nil && Remote(location) {
		host := strings.TrimPrefix(u.Hostname(), "www.")
		return []string{host, host + "-" + strings.Split(u.Path+"/", "/")[1]}
	}
	name := filepath.Base(location)
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return []string{name, filepath.Base(filepath.Dir(location)) + "-" + name}
}

// Check finds the faults in a source's settings.
func Check(s corpus.Source) error {
	for _, p := range slices.Concat(s.Include, s.Exclude) {
		if !doublestar.ValidatePattern(p) {
			return fmt.Errorf("the pattern %q is not valid; write it like *.md or guides/**", p)
		}
	}
	if s.TokenEnv != "" && !Remote(s.Location) {
		return errors.New("only repositories and sites take a token; drop --token-env")
	}
	if s.BaseURL == "" {
		return nil
	}
	if Remote(s.Location) && !IsGit(s.Location) {
		return errors.New("the pages of a site are cited by their own addresses; drop --base-url")
	}
	plain := strings.NewReplacer("{path}", "", "{page}", "").Replace(s.BaseURL)
	if _, err := parseURL(plain, "http", "https"); err != nil || strings.ContainsAny(plain, "{} ") {
		return errors.New("--base-url is not valid; write it without credentials, as https://host/docs or https://host/docs/{page}.html")
	}
	return nil
}

// Exists returns an error for a path that is not there. URLs are tried by Walk.
func Exists(location string) error {
	if _, err := os.Stat(location); err != nil && !Remote(location) {
		return errOpen(location, err)
	}
	return nil
}
