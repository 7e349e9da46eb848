//! A load balancer whose connections can be cut.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio_util::sync::CancellationToken;

pub struct Balancer {
    pub address: SocketAddr,
    /// Each a host and port, or a socket's path.
    targets: Arc<Mutex<Vec<String>>>,
    cutting: Arc<Mutex<CancellationToken>>,
}

impl Balancer {
    pub async fn start(targets: Vec<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let balancer = Self {
            address: listener.local_addr().unwrap(),
            targets: Arc::new(Mutex::new(targets)),
            cutting: Arc::default(),
        };
        let (targets, cutting) = (balancer.targets.clone(), balancer.cutting.clone());
        tokio::spawn(async move {
            for number in 0.. {
                let (client, _) = listener.accept().await.unwrap();
                let targets = targets.lock().unwrap();
                if let Some(target) = targets.get(number % targets.len().max(1)) {
                    tokio::spawn(
                        cutting.lock().unwrap().clone().run_until_cancelled_owned(relay(client, target.clone())),
                    );
                }
            }
        });
        balancer
    }

    pub fn send_to(&self, targets: Vec<String>) {
        *self.targets.lock().unwrap() = targets;
    }

    pub fn cut(&self) {
        std::mem::take(&mut *self.cutting.lock().unwrap()).cancel();
    }
}

async fn relay(mut client: TcpStream, target: String) -> std::io::Result<(u64, u64)> {
    client.set_nodelay(true)?;
    if target.starts_with('/') {
        return copy_bidirectional(&mut client, &mut UnixStream::connect(target).await?).await;
    }
    let mut server = TcpStream::connect(target).await?;
    server.set_nodelay(true)?;
    copy_bidirectional(&mut client, &mut server).await
}
