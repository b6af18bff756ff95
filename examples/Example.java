// Sends, receives and acknowledges one message. Needs BUSWAY_URL and BUSWAY_API_KEY. Run: java Example.java
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

public class Example {
  static final String QUEUE = System.getenv("BUSWAY_URL") + "/v1/buses/default/destinations/example.java";
  static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  static HttpResponse<String> call(String method, String path, String body, String... headers) throws Exception {
    var request = HttpRequest.newBuilder(URI.create(QUEUE + path))
        .method(method, HttpRequest.BodyPublishers.ofString(body))
        .header("Authorization", "Bearer " + System.getenv("BUSWAY_API_KEY"))
        .header("Content-Type", "application/json")
        .timeout(Duration.ofSeconds(35));
    for (int i = 0; i < headers.length; i += 2) request.setHeader(headers[i], headers[i + 1]);
    var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() >= 300) throw new IOException(response.body());
    return response;
  }

  public static void main(String[] args) throws Exception {
    call("PUT", "", "{\"type\": \"queue\"}");
    call("POST", "/messages/raw", "order 4711", "Content-Type", "text/plain");
    // Asked for bytes, the broker answers with the body alone, so no JSON library is needed.
    var message = call("POST", "/receive", "{\"waitMs\": 5000}", "Accept", "application/octet-stream");
    if (message.statusCode() == 204) return;
    System.out.println(message.body());
    String receipt = message.headers().firstValue("busway-receipt").orElseThrow();
    call("POST", "/ack", "{\"receipts\": [\"" + receipt + "\"]}");
  }
}
