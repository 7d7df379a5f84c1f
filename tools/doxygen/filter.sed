# What Doxygen reads in place of a header.

# The opening comment says what the file is for. Dropping the pragma keeps the lines' numbers.
1,/^#pragma once/ s|^//|///|
1,/^#pragma once/ s|<([a-z_]+)>|\\<\1\\>|g
1i /// \\file
/^#pragma once/ d

# After the namespace come only specialisations of std's templates, which Doxygen cannot place.
\@^\}  // namespace KWIRE_NAMESPACE@,/^namespace / {
  /^(\}  \/\/ )?namespace |^#/! s/.*//
}
