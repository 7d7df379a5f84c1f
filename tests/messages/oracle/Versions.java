// A range of versions, with both ends included.

record Versions(int first, int last) {
  /** Reads "3", "3+", "3-5", "none" or nothing. */
  static Versions parse(String text) {
    if (text.isEmpty() || text.equals("none"))
      return new Versions(0, -1);
    String[] ends = text.split("[-+]");
    int last = text.endsWith("+") ? Short.MAX_VALUE : Integer.parseInt(ends[ends.length - 1]);
    return new Versions(Integer.parseInt(ends[0]), last);
  }

  boolean contains(int version) {
    return first <= version && version <= last;
  }

  boolean isEmpty() {
    return first > last;
  }

  Versions within(Versions other) {
    return new Versions(Math.max(first, other.first), Math.min(last, other.last));
  }
}
