import com.fasterxml.jackson.databind.MapperFeature;
import org.openapitools.client.ApiClient;

class Connection {
  static ApiClient open(String url, String apiKey) {
    var client = new ApiClient();
    client.updateBaseUri(url);
    // Otherwise 7 fits both the string and the number of a union.
    client.setObjectMapper(client.getObjectMapper().disable(MapperFeature.ALLOW_COERCION_OF_SCALARS));
    return client.setRequestInterceptor(
        request -> request.header("Authorization", "Bearer " + apiKey));
  }
}
