# Reads the manual's code blocks, for the scripts that source this file.

# blocks PAGE LANGUAGE [NUMBER]: the page's blocks in that language, or one of them, counted from 1.
blocks() {
  awk -v language="$2" -v number="${3:-}" '
    /^```/ {
      inside = !inside
      wanted = inside && substr($0, 4) == language && (++count == number || number == "")
      next
    }
    wanted { print; found = 1 }
    END { exit !found }' "$1"
}

# list_blocks PAGE: the language and number of each block. An indented fence, or one of tildes, is
# hidden from `blocks` and from make, so it is listed under a name that no test claims.
list_blocks() {
  awk '
    /^```/ {
      language = $0 == "```" ? "unnamed" : substr($0, 4)
      if ((inside = !inside)) print language, ++count[language]
      next
    }
    !inside && /^[ \t>]*(```|~~~)/ { print "irregular", ++count["irregular"] }' "$1"
}
