// Reads lines of "key version hex-body", and prints the body of the error response that Kafka gives
// each, or "-" if this release does not have the version.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.RequestAndSize;

public final class Refuse {
  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null;) {
      String[] words = line.split(" ", -1);
      System.out.println(refuse(Integer.parseInt(words[0]), Short.parseShort(words[1]),
          HexFormat.of().parseHex(words[2])));
    }
  }

  private static String refuse(int key, short version, byte[] body) throws Exception {
    if (!ApiKeys.hasId(key)) return "-";
    ApiKeys api = ApiKeys.forId(key);
    if (version < api.messageType.lowestSupportedVersion()
        || version > api.messageType.highestSupportedVersion(true))
      return "-";

    Message response =
        parse(api, version, body).getErrorResponse(0, Errors.POLICY_VIOLATION.exception()).data();
    var sizes = new ObjectSerializationCache();
    ByteBuffer bytes = ByteBuffer.allocate(response.size(sizes, version));
    response.write(new ByteBufferAccessor(bytes), sizes, version);
    return HexFormat.of().formatHex(bytes.array());
  }

  /** The two releases take the bytes as different types. */
  private static AbstractRequest parse(ApiKeys api, short version, byte[] body) throws Exception {
    Method parse = Arrays.stream(AbstractRequest.class.getMethods())
                       .filter(m -> m.getName().equals("parseRequest"))
                       .findFirst()
                       .orElseThrow();
    ByteBuffer buffer = ByteBuffer.wrap(body);
    Object input =
        parse.getParameterTypes()[2] == ByteBuffer.class ? buffer : new ByteBufferAccessor(buffer);
    return ((RequestAndSize) parse.invoke(null, api, version, input)).request;
  }
}
