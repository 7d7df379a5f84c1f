# What Doxygen reads in place of a header.

# The opening comment says what the file is for. Dropping the pragma keeps the lines' numbers.
1,/^#pragma once/ s|^//|///|
1,/^#pragma once/ s|<([a-z_]+)>|\\<\1\\>|g
1i /// \\file
/^#pragma once/ d

# Users never spell the inline namespace.
s/kwire::inline v[0-9]+/kwire/

# After the namespace come only specialisations of std's templates, which Doxygen cannot place.
\@^\}  // namespace (kwire|KWIRE_NAMESPACE)@,/^namespace / {
  /^(\}  \/\/ )?namespace |^#/! s/.*//
}
