import org.openapitools.client.ApiClient;

class Connection {
  static ApiClient open(String url, String apiKey) {
    var client = new ApiClient().setBasePath(url);
    client.setBearerToken(apiKey);
    return client;
  }
}
