mod outline;
mod retag;
