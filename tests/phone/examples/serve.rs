//! Serves a simulated device until stdin closes, and prints its address: `serve [API] [tv] [rig] [ADBKEY.pub]`.

use simulated_phone::Phone;

fn main() -> std::io::Result<()> {
    let mut builder = Phone::builder();
    let words: Vec<String> = std::env::args().skip(1).collect();
    for word in &words {
        builder = match word.as_str() {
            "tv" => builder.tv(),
            "rig" => builder,
            _ if word.ends_with(".pub") => builder.trust(std::fs::read_to_string(word)?),
            _ => builder.api(word.parse().map_err(std::io::Error::other)?),
        };
    }
    #[cfg(unix)]
    if words.iter().any(|word| word == "rig") {
        let rig = simulated_phone::Rig::builder().phone(builder).start();
        return serve(rig.address());
    }
    let phone = builder.start();
    serve(phone.address())
}

fn serve(address: std::net::SocketAddr) -> std::io::Result<()> {
    println!("{address}");
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).map(drop)
}
