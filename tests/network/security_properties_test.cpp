#include "network/read_properties.hpp"

namespace kwire::test {
namespace {

const std::string with_plain = "security.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\n";
const std::string plain_module =
    "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required ";
const std::string with_tls = "security.protocol=SSL\n";

/// As `|user|password`.
std::string login_in(const std::string& text) {
  std::string token = ok(settings_in(text).network.sasl.start({})({})).token;
  std::ranges::replace(token, '\0', '|');
  return token;
}

bool mentions(const std::string& text, std::string_view piece) {
  return text.find(piece) != std::string::npos;
}

TEST_CASE("JAAS has its own quotes and escapes, inside those of the file") {
  const auto login = [](const char* options) {
    return login_in(with_plain + plain_module + options);
  };
  CHECK(login(R"(username="a" password="b";)") == "|a|b");
  CHECK(login(R"(password = 'x"; y=//' username=a-1.b_$ ; )") == R"(|a-1.b_$|x"; y=//)");
  CHECK(login(R"(username="a" password="\\"\\\\\\t\\101\\477\\351\\q";)") == "|a|\"\\\tA'7\u00e9q");
  CHECK(login("\\\n  username=\"zo\u00eb\"\\\n  password=\" b \";") == "|zo\u00eb| b ");
  CHECK(login(R"(/* ours */ username="a" password="b"; // the end)") == "|a|b");
}

TEST_CASE("librdkafka's names give a login too") {
  CHECK(login_in("sasl.password=\\u0020\"#b\\\\ \nsasl.username=a\nsasl.mechanisms=plain\n"
                 "security.protocol=SASL_SSL") == "|a| \"#b\\");
}

TEST_CASE("no fault shows a secret") {
  const std::string files[] = {
      with_plain + plain_module + R"(username="a" password="hush")",
      with_plain + plain_module + R"(username="a" password="hush;)",
      with_plain + plain_module + R"(username="a" password="x"hush="y";)",
      with_plain + plain_module + R"(username="a" password=1hush;)",
      with_plain + plain_module + "username=\"a\" password=\u201chush\u201d;",
      with_plain + plain_module + R"(username="a" password="hush\\0";)",
      with_plain + plain_module + R"(username="a" pasword="hush";)",
      with_plain + plain_module + R"(password="hush";)",
      with_plain + plain_module + R"(username="a" password="b"; hush required;)",
      with_plain + plain_module + "username=\"a\"\n  password=\"hush\";",
      with_plain + plain_module + "username=\"a\" password=\n  \"hush=1\";",
      with_plain + "sasl.jaas.config=hush",
      with_plain + "sasl.username=a\nsasl.pasword=hush",
      with_plain + "sasl.username=a\nsasl.password=\nhush hush",
      with_plain + "sasl.username=a\nsasl.password=hush\\u00",
      "security.protocol=SASL_SSL\\\nsasl.password=hush",
      "bootstrap.servers=a:hush@b:1",
      with_tls +
          "ssl.keystore.key=-----BEGIN PRIVATE KEY-----\nhush\nhush==\n-----END PRIVATE KEY-----",
      with_tls + "ssl.key.location=-----BEGIN PRIVATE KEY-----hush",
      with_tls + "ssl.truststore.location=a.jks\nssl.truststore.password=hush",
      "sasl.oauthbearer.client.credentials.client.secret=hush"};
  for (const std::string& file : files) {
    CAPTURE(file);
    const std::string faults = faults_in(file);
    CHECK(faults.starts_with("line "));
    CHECK_MESSAGE(!mentions(faults, "hush"), faults);
  }
}

TEST_CASE("a login that is half there, or would go unused, is refused") {
  CHECK(faults_in("sasl.username=a\nsasl.password=b\nsasl.mechanism=PLAIN") ==
        "line 1: sasl.username: has no effect unless security.protocol is SASL_SSL or "
        "SASL_PLAINTEXT");
  CHECK(faults_in("security.protocol=SASL_SSL") ==
        "line 1: security.protocol: SASL needs sasl.mechanism");
  CHECK(faults_in("ssl.ca.location=a\nsecurity.protocol=TLS") ==
        "line 2: security.protocol: expected one of PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL, but "
        "found \"TLS\"");
  CHECK(faults_in(with_plain + "sasl.username=a").starts_with("line 2: sasl.mechanism: needs"));
  CHECK(faults_in(with_plain + "sasl.username=a\nsasl.password=b\\u0000") ==
        "line 4: sasl.password: PLAIN cannot carry a password with a NUL");
  CHECK(mentions(faults_in(with_plain + "sasl.username=a\n" + plain_module + ";"), "keep one"));
  CHECK(mentions(faults_in(with_plain + plain_module + "serviceName=kafka;"), "\"serviceName\""));
}

TEST_CASE("other mechanisms come from the program") {
  const std::string file = "security.protocol=SASL_SSL\nsasl.username=a\nsasl.password=b\n";
  CHECK(mentions(faults_in(file + "sasl.mechanism=SCRAM-SHA-256"), "sasl/client_properties.hpp"));
  CHECK(mentions(faults_in(file + "sasl.mechanism=OAUTHBEARER"), "token callback"));
  CHECK(mentions(faults_in(file + "sasl.mechanism=GSSAPI"), "does not support"));
  CHECK(mentions(faults_in(file + "sasl.mechanism=SCRAM"), "but found \"SCRAM\""));
  const auto own = [](const sasl_login& login) {
    return sasl_mechanism{login.mechanism + login.user + login.password};
  };
  const client_properties properties(file + "sasl.mechanism=own");
  CHECK(ok(read_client_properties(properties, own)).network.sasl.name == "OWNab");
}

TEST_CASE("TLS takes files under Java's names and librdkafka's") {
  const tls_settings java = settings_in(with_tls +
                                        "ssl.truststore.location=ca.pem\nssl.keystore.type=PEM\n"
                                        "ssl.keystore.location=both\nssl.key.password=word")
                                .tls;
  CHECK(java.enabled);
  CHECK(java.check_host_name);
  CHECK(java.ca_file == "ca.pem");
  CHECK(java.certificate_file == "both");
  CHECK(java.key_file == "both");
  CHECK(java.key_password == "word");

  const tls_settings other =
      settings_in(with_tls + "ssl.ca.location=a\nssl.certificate.location=b\nssl.key.location=c")
          .tls;
  CHECK(other.ca_file + other.certificate_file + other.key_file == "abc");
  CHECK(settings_in(with_tls + "ssl.ca.location=probe").tls.ca_file.empty());
}

TEST_CASE("PEM text gets back the lines that the file took from it") {
  const std::string digits(64, 'A');
  const std::string block = "-----BEGIN X-----\n" + digits + "\nBB==\n-----END X-----\n";
  const std::string in_file = "-----BEGIN X----- \\\n " + digits + " \\\n BB==\\\n -----END X-----";
  const tls_settings tls =
      settings_in(with_tls + "ssl.truststore.type=PEM\nssl.truststore.certificates=" + in_file +
                  "\\\n" + in_file + "\nssl.keystore.certificate.chain=" + in_file +
                  "\nssl.keystore.key=" + in_file)
          .tls;
  CHECK(tls.ca_pem == block + block);
  CHECK(tls.certificate_pem == block);
  CHECK(tls.key_pem == block);

  const std::string with_headers = "-----BEGIN X-----\nProc-Type: 4\n\nBB==\n-----END X-----\n";
  client_properties pairs(with_tls);
  pairs.set("ssl.certificate.pem", block);
  pairs.set("ssl.key.pem", with_headers);
  CHECK(ok(read_client_properties(pairs, {})).tls.key_pem == with_headers);
}

TEST_CASE("a Java key store is named, with how to convert it") {
  for (const char* lines :
       {"ssl.truststore.location=a.jks\nssl.truststore.password=b",
        "ssl.truststore.location=cacerts", "ssl.truststore.location=a.pem\nssl.truststore.type=JKS",
        "ssl.truststore.location=a.P12\nssl.truststore.type=PEM", "ssl.ca.location=a.jks"}) {
    const std::string faults = faults_in(with_tls + lines);
    CHECK(faults.starts_with("line 2: ssl."));
    CHECK(mentions(faults, "keytool -list -rfc"));
  }
  CHECK(mentions(faults_in(with_tls + "ssl.keystore.location=a\nssl.keystore.type=PKCS12"),
                 "openssl pkcs12"));
}

TEST_CASE("TLS settings that are half there, or would go unused, are refused") {
  CHECK(mentions(faults_in(with_tls + "ssl.certificate.location=a"), "needs a key"));
  CHECK(mentions(faults_in(with_tls + "ssl.key.location=a"), "needs a certificate"));
  CHECK(mentions(faults_in(with_tls + "ssl.ca.location=a\nssl.truststore.location=b.pem"),
                 "keep one"));
  CHECK(faults_in(with_plain + "sasl.username=a\nsasl.password=b\nssl.ca.location=c") ==
        "line 5: ssl.ca.location: has no effect unless security.protocol is SSL or SASL_SSL");
}

TEST_CASE("the host name's check and the versions of TLS") {
  const std::string algorithm = with_tls + "ssl.endpoint.identification.algorithm=";
  CHECK(settings_in(algorithm + "HTTPS").tls.check_host_name);
  CHECK_FALSE(settings_in(algorithm).tls.check_host_name);
  CHECK_FALSE(settings_in(algorithm + "none").tls.check_host_name);
  CHECK(mentions(faults_in(algorithm + "htps"), "htps"));

  const std::string versions = with_tls + "ssl.enabled.protocols=";
  CHECK(settings_in(versions + "TLSv1.3").tls.min_version == tls_version::v1_3);
  CHECK(settings_in(versions + "TLSv1.2,TLSv1.1,TLSv1").tls.max_version == tls_version::v1_2);
  CHECK(settings_in(with_tls + "ssl.protocol=TLSv1.2").tls.max_version == tls_version::v1_2);
  CHECK(mentions(faults_in(versions + "TLSv1.1"), "TLSv1.2, TLSv1.3 or both"));
  CHECK(mentions(faults_in(versions + "TLSv1.3\nssl.protocol=TLSv1.2"), "no version"));
}

}  // namespace
}  // namespace kwire::test
